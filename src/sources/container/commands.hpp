#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/container.hpp"
#include "sources/container/dockerfile_syntax.hpp"

// What one command of a build does, as far as its words show.
namespace cuwhy::container {

struct Call {
  std::string program;  // Without its folder; "pip" for any way to run that.
  std::vector<Fact<std::string>> arguments;
  Variables variables;
  Origin origin;
  bool by_uv = false;
  std::string path;  // The program as it was written.

  bool has_argument(std::string_view pattern) const;
  // What follows the first of these options, with or without `=`.
  std::string option(std::string_view names) const;
  bool installs() const { return has_argument("install") || has_argument("create"); }
};

bool is_conda(std::string_view program);
std::optional<Origin> installed_driver(const Call& call);
// Also true of what cannot be seen into, such as a script.
bool may_install_nvcc(const Call& call);

struct Compilation {
  CompileStep step;
  std::optional<Fact<std::vector<Image>>> code;  // Empty for the toolkit's default; none where it is not known.
};

// `torch_is_bare`: PyTorch is installed, and no base image has set TORCH_CUDA_ARCH_LIST.
std::optional<Compilation> compilation_in(const Call& call, bool torch_is_bare);

}  // namespace cuwhy::container

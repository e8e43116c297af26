#pragma once

#include <string>
#include <vector>

#include "io/file_tree.hpp"
#include "model/container.hpp"

namespace cuwhy::container {

struct BuildOptions {
  std::vector<std::string> arguments;  // As for --build-arg.
  std::string cpu;                     // Empty if the target's is not known.
  std::vector<std::string> extras;
  std::string context;  // Empty if it is not known.
  std::string target;   // A stage; empty for the last.
};

// By its name or, for any other text, by its first instructions.
bool is_dockerfile(const io::FileTree& tree, const std::string& path);

// The last stage and those that it uses. Throws io::Corrupt, or BadInput for a file that it installs.
Container read_dockerfile(const io::FileTree& tree, const std::string& path, const BuildOptions& options);

}  // namespace cuwhy::container

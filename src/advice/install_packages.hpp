#pragma once

#include "advice/choose_stack.hpp"

// The commands that install Python packages, for pip, uv, Poetry and conda.
namespace cuwhy::advice {

// "pip", "uv pip", or a portable bundle's own Python.
std::string pip_command(const Machine& machine);

// Puts folders below site-packages on the loader's path. An empty `site` asks Python for it.
std::string show_wheel_folders(const std::string& site, const std::vector<std::string>& folders);

// Those of the builds that a command must name: the wanted, the framework, and any that no other pins exactly.
Builds worth_naming(const Builds& builds, const std::vector<std::string>& wanted);
// A framework's build with the releases of its companions that belong to it, where the machine has wheels of them.
Builds with_companions(Builds builds, Chooser& chooser);

// "torch==2.7.1", with the variant's tag if `tagged` and its wheels have one.
std::string requirement_of(const catalog::PublishedBuild& build, bool tagged);
// What a build needs of packages that the catalog has no releases of, unless another of the builds pins them.
std::vector<std::string> undeclared_needs(const Builds& builds, const Machine& machine, const Stack* old);
// "pytorch=2.7.*=*cuda*" and the like, the CUDA last. Empty if conda-forge is not known to have one of the builds.
std::vector<std::string> conda_specs(const Builds& builds, const Stack& old, const Machine& machine);

// `old` is what they replace; null for a new environment.
std::string install_command(const Builds& builds, const Machine& machine, const Stack* old);
// The same as a change to the project that uv or Poetry keeps.
std::string add_command(const Builds& builds, const Machine& machine, const Stack& stack);
// What else the user must know or install; may be empty.
std::string install_note(const Builds& builds, Chooser& chooser, bool of_driver = true);

}  // namespace cuwhy::advice

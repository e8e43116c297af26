#pragma once

#include "sources/container/dockerfile.hpp"

namespace cuwhy::container {

// By its name or, for other YAML, by its `services`.
bool is_compose_file(const io::FileTree& tree, const std::string& path);

// The services that use CUDA or ask for a GPU, with their images and builds. Throws BadInput.
Container read_compose_file(const io::FileTree& tree, const std::string& path, const BuildOptions& options);

}  // namespace cuwhy::container

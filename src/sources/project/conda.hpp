#pragma once

#include "sources/project/requirements.hpp"

namespace cuwhy::project {

// Installs conda's specifications, such as `pytorch=2.5.1` and `pytorch-cuda=12.4`, from these channels.
void install_with_conda(Reading& reading, const Arguments& specifications, const std::vector<std::string>& channels,
                        bool editable, Stack& stack);

// Those of an environment.yml, and then its requirements for pip.
void install_environment(Reading& reading, const std::string& path, Stack& stack);

}  // namespace cuwhy::project

#pragma once

#include "sources/container/commands.hpp"
#include "sources/project/reading.hpp"

namespace cuwhy::container {

// Adds what a command of pip, uv, Poetry or conda installs to the stack. `conditional`: it may not run.
void install_packages(const Call& call, bool conditional, project::Reading& reading, Stack& stack);

}  // namespace cuwhy::container

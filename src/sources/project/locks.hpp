#pragma once

#include "sources/project/reading.hpp"

namespace cuwhy::project {

// Adds what a uv.lock, a poetry.lock or a pylock.toml installs on the stack's platform. It adds no entries.
void install_lock(Reading& reading, const std::string& path, const std::vector<std::string>& extras, Stack& stack);

// The same for the output of `pip freeze` or `pip list`.
void install_frozen(Reading& reading, const std::string& path, Stack& stack);

}  // namespace cuwhy::project

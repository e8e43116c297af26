#pragma once

#include "sources/project/reading.hpp"

namespace cuwhy::project {

// Adds what a uv.lock, a poetry.lock or a pylock.toml installs on the stack's platform. It adds no entries.
// `own` are the project's.
void install_lock(Reading& reading, const std::string& path, const std::vector<std::string>& extras, Stack& stack,
                  const std::vector<Dependency>& own = {});

// The same for the output of `pip freeze` or `pip list`.
void install_frozen(Reading& reading, const std::string& path, Stack& stack);

}  // namespace cuwhy::project

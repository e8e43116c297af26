#pragma once

#include "model/stack.hpp"

namespace cuwhy::rules {

// It compiles at run time, and is only there because another package brings it. Most programs never start it.
bool is_sideline(const Stack& stack, std::string_view package);

}  // namespace cuwhy::rules

#pragma once

#include "advice/install_packages.hpp"

namespace cuwhy::advice {

// The entry pins one of NVIDIA's wheels, as a frozen list does, and so holds for one build of its framework alone.
bool follows_framework(const Dependency& entry);

// The entries as they must be for a stack of these builds: those that the builds refuse are gone.
std::vector<Dependency> entries_beside(const Builds& changed, const Stack& stack);

// Turns a fix into the edits of the project's files after which an installer takes `named`. False if they cannot say
// it, and then the fix is as it was.
bool edit_entries(const Builds& named, const Builds& changed, const Stack& stack, const Machine& machine, Fix& fix);

// The same for the edit that takes a package out.
bool edit_out(std::string_view package, const Stack& stack, Fix& fix);

}  // namespace cuwhy::advice

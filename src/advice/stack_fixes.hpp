#pragma once

#include "advice/choose_stack.hpp"
#include "advice/proposal.hpp"

namespace cuwhy::advice {

// The least change to the Python packages after which this one runs on the machines, and its alternatives. `lead`
// says what must be done first. Empty if there is none.
Proposals change_packages(const Problem& problem, const std::string& package, const Machines& machines,
                          const std::string& lead = "");

// The newest Python for which that change has wheels, on machines that name none.
std::optional<Version> python_for(const Problem& problem, const std::string& package, const Machines& machines);

// How the package's installed release is compiled for the blamed GPU; empty if that is not known.
std::string rebuild_command(const Problem& problem, const catalog::Software& software);

// The problem's Python environment, as far as it is known. It has the package.
Stack stack_with(const Problem& problem, const std::string& package);

}  // namespace cuwhy::advice

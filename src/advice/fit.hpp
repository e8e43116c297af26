#pragma once

#include "catalog/releases.hpp"
#include "model/report.hpp"

namespace cuwhy::advice {

struct Wanted {
  std::string package;
  std::optional<Version> pin;
  std::string text;  // As it was typed.
  bool why = false;  // List what was rejected.
};

// The newest image, toolkit or driver that suits all the machines. Throws BadInput.
Report fit(const Wanted& wanted, const Machines& machines);
// The same for Python packages of the catalog, together. A demand's origin has it as it was typed.
Report fit_packages(const Demands& wanted, const Machines& machines, bool why);

// What those two share.
constexpr const char* kNoBuildRuns =
    "No published build runs there, on any driver or Python. The ways left are a build from source or another GPU.";
std::string gpu_names(const Machines& machines);
// The machines on the newest driver that each can have; nothing where that changes none of them.
std::optional<Machines> upgraded(Machines machines);
// The branch to install for the set-up's workloads; null if none runs them.
const catalog::DriverBranch* least_driver_for(const Setup& setup);
void lead_with_one_for_each(Finding& finding, const Setup& setup);

}  // namespace cuwhy::advice

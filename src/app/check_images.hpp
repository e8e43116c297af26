#pragma once

#include <string>
#include <vector>

#include "model/container.hpp"
#include "model/report.hpp"

// What `check` does for images and Dockerfiles beyond what it does for files.
namespace cuwhy::app {

// The CPU that all the machines have; empty if it is not known.
std::string common_cpu(const Machines& machines);

// The machines as a workload of an image sees them, which shapes its fixes.
void enter_image(const Workload& workload, Machines& machines);

// Turns the fixes that are written for a FROM line into edits of the line of a Compose file.
void edit_compose_file(const Edit& place, Fixes& fixes);

// A board whose release is not known is taken to have the one that the image is for. Returns that assumption.
std::vector<std::string> match_jetson_release(const std::vector<Workload>& workloads, Machines& machines);

// What the verdict rests on, where the driver is too old by itself.
std::vector<std::string> compat_assumptions(const std::vector<Workload>& workloads, const Machines& machines);

// The faults of a Dockerfile's steps and a Compose file's services, with their fixes.
Findings dockerfile_findings(const Container& container, const Machines& machines);

// Those of the container, and what the catalog cannot tell of an image's name on these GPUs.
std::vector<Doubt> doubts_about(const std::string& input, const Container& container, const Machines& machines);

// Says what is not known, with the commands that would tell.
void report_doubts(const std::vector<Doubt>& doubts, const Machines& described, Report& report);

}  // namespace cuwhy::app

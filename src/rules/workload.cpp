// What a workload asks of a machine, apart from its device code: the platform, the driver, the hardware.
#include <fmt/core.h>

#include "catalog/releases.hpp"
#include "model/strings.hpp"
#include "rules/compatibility.hpp"
#include "rules/families.hpp"

namespace cuwhy::rules {
namespace {

std::string range_text(const VersionRange& range) {
  if (range.last.minor() == 99) return range.first.text() + " or later";
  return range.first == range.last ? range.first.text() : range.first.text() + " to " + range.last.text();
}

// What the workload is for, and what the machine is, where they differ.
std::optional<std::pair<std::string, std::string>> other_platform(const Machine& machine, const Workload& workload) {
  const auto board = std::ranges::find(machine.gpus, GpuKind::jetson, &Gpu::kind);
  const bool jetson = board != machine.gpus.end();
  // Docker on Windows runs Linux images.
  if (workload.os && machine.os && workload.os != machine.os && workload.kind != WorkloadKind::container)
    return {{std::string(title_of(*workload.os)), std::string(title_of(*machine.os))}};
  if (workload.cpu && machine.cpu && *workload.cpu != machine.cpu->value)
    return {{*workload.cpu,
             jetson ? fmt::format("your {}, which is {}", board->label(), machine.cpu->value) : machine.cpu->value}};
  if (workload.l4t && !jetson && !machine.gpus.empty())
    return {{"Jetson boards", "your " + machine.gpus.front().label()}};
  if (workload.l4t && machine.l4t && !workload.l4t->holds(machine.l4t->value))
    return {{"Jetson Linux " + range_text(*workload.l4t), machine.l4t->value.text()}};
  if (workload.for_servers && jetson && board->capability.major() < 10) {
    const bool unified =
        workload.cuda && workload.cuda->value >= Version(13, 2) && driver_cuda(machine)->value >= Version(13, 2);
    if (!unified) return {{"Arm servers", "your " + board->label()}};
  }
  const auto& python = workload.planned ? workload.stack->platform.python : machine.python;
  const auto holds_python = [&](const VersionRange& range) { return range.holds(*python); };
  if (python && !workload.pythons.empty() && std::ranges::none_of(workload.pythons, holds_python)) {
    std::vector<std::string> ranges;
    for (const VersionRange& range : workload.pythons) ranges.push_back(range_text(range));
    return {{"Python " + spoken_list(ranges), python->major_minor().text()}};
  }
  if (machine.glibc && workload.image.empty() && workload.glibc > machine.glibc->value)
    return {{"glibc " + workload.glibc->text() + " or later", machine.glibc->value.text()}};
  return std::nullopt;
}

}  // namespace

void platform_conflicts(const Machine& machine, const Workload& workload, Findings& findings) {
  if (const auto other = other_platform(machine, workload)) {
    findings.push_back(clash(Cause::platform_mismatch,
                             {"{} is built for {}, not for {}", workload, other->first, other->second}, "",
                             {workload.origin, machine.cpu ? machine.cpu->origin : Origin{}}));
  } else if (workload.cpu_only) {
    findings.push_back(clash(Cause::cpu_only_build, {"{} was built without CUDA", workload},
                             "No driver or toolkit can make this build use a GPU. It has to be replaced.",
                             {*workload.cpu_only}));
  }
}

void runtime_conflicts(const Machine& machine, const Workload& workload, Findings& findings) {
  const auto limit = driver_cuda(machine, &workload);
  if (!limit || !workload.cuda) return;
  const Version needed = workload.cuda->value.major_minor();
  if (workload.needs_whole_cuda ? needed <= limit->value : runtime_starts(needed, limit->value)) return;

  std::string explanation =
      "The driver sets the newest CUDA that can run; the toolkit that is installed plays no part.";
  if (const auto first = first_driver_for(workload, machine.os); first && catalog::jetpack_of(machine) == nullptr)
    explanation = fmt::format("It needs driver {} or later. {}", first->text(), explanation);
  findings.push_back(
      clash(Cause::driver_too_old,
            {"{} needs CUDA {}, but {} stops at {}", workload, needed, driver_label(machine), limit->value},
            explanation, {workload.planned ? workload.origin : Origin{}, workload.cuda->origin, limit->origin}));
}

void hardware_conflicts(const Machine& machine, const Workload& workload, Findings& findings) {
  for (size_t index = 0; index < machine.gpus.size(); ++index) {
    const Gpu& gpu = machine.gpus[index];
    const auto refuse = [&](Cause cause, const Fact<Capability>& least, std::string explanation) {
      findings.push_back(
          {.cause = cause,
           .summary = {"{} needs a GPU of capability {} or later, not your {}", workload, least.value.text(), gpu},
           .explanation = std::move(explanation),
           .evidence = {workload.planned ? workload.origin : Origin{}, least.origin, gpu.origin},
           .blame = {.gpu = index}});
    };
    const bool is_older = workload.least_capability && gpu.capability < workload.least_capability->value;
    if (workload.needs_hardware && gpu.capability < workload.needs_hardware->value)
      refuse(Cause::gpu_lacks_feature, *workload.needs_hardware,
             "It uses hardware that this GPU lacks, so no rebuild or driver helps.");
    else if (is_older && workload.compiles)
      refuse(Cause::gpu_lacks_feature, *workload.least_capability, "No build of this release runs on older GPUs.");
    else if (is_older)
      refuse(workload.kind == WorkloadKind::container ? Cause::container_gpu_unsupported : Cause::no_device_code,
             *workload.least_capability, "This build leaves older GPUs out.");
    else if (workload.last_capability && gpu.capability > workload.last_capability->value)
      findings.push_back({.cause = Cause::no_device_code,
                          .summary = {"{} supports GPUs up to capability {}, not your {}", workload,
                                      workload.last_capability->value.text(), gpu},
                          .evidence = {workload.origin, workload.last_capability->origin, gpu.origin},
                          .blame = {.gpu = index}});
  }
}

}  // namespace cuwhy::rules

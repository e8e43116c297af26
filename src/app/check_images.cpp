#include "app/check_images.hpp"

#include <fmt/core.h>

#include "advice/advise.hpp"
#include "catalog/gpus.hpp"
#include "catalog/images.hpp"
#include "catalog/releases.hpp"
#include "model/strings.hpp"
#include "rules/compatibility.hpp"
#include "rules/compose.hpp"
#include "rules/dockerfile.hpp"

namespace cuwhy::app {
namespace {

std::string target_options(const Machines& machines) {
  std::string options;
  for (const Machine& machine : machines)
    for (const Gpu& gpu : machine.gpus)
      options += " --gpu " + sh_quote(gpu.name.empty() ? gpu.capability.text() : gpu.name);
  if (!machines.empty())
    if (const auto& driver = machines.front().driver.version()) options += " --driver " + driver->value.text();
  return options;
}

std::string command_for(const Doubt& doubt, const std::string& options) {
  if (doubt.inside == Doubt::Inside::apptainer)
    return "apptainer exec --nv --bind \"$(command -v cuwhy)\":/cuwhy " + doubt.input +
           " /cuwhy check /opt /usr/local" + options;
  if (doubt.inside == Doubt::Inside::enroot)
    return "unsquashfs -d rootfs " + doubt.input + " && cuwhy check rootfs" + options;
  return "cuwhy check " + doubt.input + options;
}

}  // namespace

std::string common_cpu(const Machines& machines) {
  const auto cpu_of = [](const Machine& machine) { return machine.cpu ? machine.cpu->value : ""; };
  const std::string first = cpu_of(machines.at(0));
  return std::ranges::all_of(machines, [&](const Machine& one) { return cpu_of(one) == first; }) ? first : "";
}

void enter_image(const Workload& workload, Machines& machines) {
  if (workload.image.empty()) return;
  const size_t at = workload.path.find("/python3.");
  for (Machine& machine : machines) {
    machine.python =
        at == std::string::npos ? std::nullopt : Version::parse(split(workload.path.substr(at + 7), '/').front());
    machine.toolkits.clear();
    if (workload.soname.empty() && workload.package.empty() && workload.cuda)
      machine.toolkits = {{workload.cuda->value}};
    for (const Trait trait : {Trait::conda, Trait::modules}) machine.traits.erase(trait);
    machine.traits.emplace(Trait::container, Origin{});
    if (workload.image != workload.name || workload.named_at) machine.traits.emplace(Trait::docker_build, Origin{});
    if (workload.installer == "cmake") machine.traits.emplace(Trait::cmake, Origin{});
  }
}

void edit_compose_file(const Edit& place, Fixes& fixes) {
  const std::string& line = place.replaces;
  for (Fix& fix : fixes) {
    if (fix.where != Place::dockerfile) continue;
    fix.where = Place::host;
    fix.meant_as = FixKind::manual;
    if (!fix.command.starts_with("FROM ")) continue;
    fix.command = "image: " + fix.command.substr(5);
    if (!trim(line).starts_with("image:")) continue;
    fix.command = line.substr(0, line.find("image:")) + fix.command + (line.ends_with('\r') ? "\r" : "");
    fix.edit = place;
  }
}

std::vector<std::string> match_jetson_release(const std::vector<Workload>& workloads, Machines& machines) {
  std::vector<std::string> assumptions;
  const auto image = std::ranges::find_if(workloads, [](const Workload& one) { return one.l4t.has_value(); });
  for (Machine& machine : machines) {
    if (image == workloads.end() || machine.l4t || !catalog::is_jetson(machine.gpus.front().capability)) continue;
    machine.gpus.front().kind = GpuKind::jetson;
    for (const catalog::JetPack& jetpack : catalog::jetpacks())
      if (has(jetpack.boards, machine.gpus.front().capability) && image->l4t.value().holds(jetpack.l4t.last))
        machine.l4t = {jetpack.l4t.last, {}};
    if (machine.l4t) add_once(assumptions, "the board runs " + rules::driver_label(machine) + ", as the image needs");
  }
  return assumptions;
}

std::vector<std::string> compat_assumptions(const std::vector<Workload>& workloads, const Machines& machines) {
  for (const Machine& machine : machines)
    for (const Workload& workload : workloads)
      if (const auto own = rules::driver_cuda(machine), with = rules::driver_cuda(machine, &workload);
          own && with && own->value != with->value)
        return {fmt::format("the image's cuda-compat is used, because {} alone stops at CUDA {}",
                            rules::driver_label(machine), own->value.text())};
  return {};
}

Findings dockerfile_findings(const Container& container, const Machines& machines) {
  Machines builders;
  for (const Machine& machine : machines)
    builders.push_back({.gpus = machine.gpus, .traits = {{Trait::docker_build, {}}}});
  Findings findings;
  for (const CompileStep& step : container.steps) {
    auto finding = rules::step_conflict(step);
    const auto same_base = [&](const Finding& other) {
      return step.base_without_nvcc && other.is_error() && has(other.evidence, *step.base_without_nvcc);
    };
    if (!finding || std::ranges::any_of(findings, same_base)) continue;
    advice::add_fixes(*finding, {.setup = {builders, {}, step.build}});
    // The advice for a toolkit that is merely misplaced does not apply to a base that has none.
    std::vector<Fix>& fixes = finding->fixes;
    if (step.base_without_nvcc) std::erase_if(fixes, [](const Fix& fix) { return fix.where != Place::dockerfile; });
    if (step.base_without_nvcc && !step.base_with_nvcc.empty() && fixes.size() > 1) fixes.resize(1);
    findings.push_back(std::move(*finding));
  }
  for (const Service& service : container.services) findings.push_back(rules::service_conflict(service));
  if (container.driver_installs.empty()) return findings;
  findings.push_back(rules::driver_in_image(container.driver_installs.front()));
  for (const Origin& install : container.driver_installs) add_once(findings.back().evidence, install);
  return findings;
}

std::vector<Doubt> doubts_about(const std::string& input, const Container& container, const Machines& machines) {
  std::vector<Doubt> doubts = container.doubts;
  const auto least = catalog::image_named(input).value_or(catalog::KnownImage()).unsure_below;
  for (const Machine& machine : machines)
    if (least && doubts.empty() && !machine.gpus.empty() && machine.gpus.front().capability < *least)
      doubts.push_back(
          {fmt::format("NVIDIA's other images of that month start at capability {}; this one may go lower.",
                       least->text()),
           sh_quote("docker://" + input) + " --layers"});
  return doubts;
}

void report_doubts(const std::vector<Doubt>& doubts, const Machines& described, Report& report) {
  Table commands{"To find out, run"};
  for (const Doubt& doubt : doubts) {
    if (contains(report.headline, doubt.text)) continue;
    report.headline += (report.headline.empty() ? "" : " ") + doubt.text;
    if (doubt.input.empty()) continue;
    const std::string command = command_for(doubt, target_options(described));
    commands.rows.push_back({command});
    if (!report.next_step) report.next_step = {doubt.text, command};
  }
  if (!commands.rows.empty()) report.tables.push_back(std::move(commands));
}

}  // namespace cuwhy::app

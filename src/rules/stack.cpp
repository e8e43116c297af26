// What the packages of one Python environment ask of each other, and of the compiler that they will use.
#include "rules/stack.hpp"

#include <fmt/core.h>

#include "catalog/packages.hpp"
#include "catalog/releases.hpp"
#include "catalog/software.hpp"
#include "model/strings.hpp"
#include "rules/families.hpp"

namespace cuwhy::rules {
namespace {

using catalog::PublishedBuild;

Origin says(const Package& package, const Demand& demand) {
  return {package.label(), 0, "needs " + demand.text(), 1, Basis::stated};
}

// The stack's own copy of what is asked for, if it is one that the demand refuses.
const Package* refused_by(const Demand& demand, const Stack& stack) {
  for (const Package& package : stack.packages)
    if (package.name == demand.name && package.version && !demand.allows(*package.version)) return &package;
  return nullptr;
}

Finding broken_pin(const Package& asker, const Demand& pin, const Package& other, const Stack& stack) {
  const bool on_host = other.name == catalog::extension_host().name;
  Finding finding =
      clash(on_host ? Cause::extension_mismatch : Cause::version_conflict,
            {"{} needs {}, not {}", Claim::Term(asker.label(), Claim::Role::subject), pin.text(), other.label()}, "",
            {asker.origin, other.origin, says(asker, pin)});
  const bool declared = has(asker.pins, pin);
  finding.explanation = declared && stack.installed_at_once ? "No installer can meet both, so nothing is installed."
                        : on_host ? "Its compiled code works only with the PyTorch that it was built for."
                                  : "Its makers allow no other release.";
  if (!on_host && !stack.installed_at_once) finding.severity = Severity::warning;
  return finding;
}

// Over a package that the catalog has no releases of: NumPy, or one of NVIDIA's wheels.
Maybe shared_clash(const Package& package, const Demand& demand, const Stack& stack) {
  const auto finding = [&](const std::string& rival, const Demand& theirs, const Origin& origin) {
    const bool declared = has(package.pins, demand);
    return Finding{
        .cause = declared || !demand.name.starts_with("nvidia-") ? Cause::version_conflict : Cause::library_conflict,
        .severity = declared && stack.installed_at_once ? Severity::error : Severity::warning,
        .summary = {"{} needs {}, but {} asks for {}", Claim::Term(package.label(), Claim::Role::subject),
                    demand.text(), rival, theirs.text()},
        .explanation = declared ? "An environment holds one release of it."
                                : "It does not declare that, so no installer sees to it.",
        .evidence = {package.origin, origin}};
  };
  for (const Dependency& entry : stack.entries)
    if (entry.demand.name == demand.name && !entry.demand.overlaps(demand))
      return finding(fmt::format("line {}", entry.demand.origin.line), entry.demand, entry.demand.origin);
  for (const Package& other : stack.packages)
    for (const Demand& pin : other.pins)
      if (pin.name == demand.name && !pin.overlaps(demand) && (&other < &package || !has(package.pins, demand)))
        return finding(other.label(), pin, other.origin);
  return std::nullopt;
}

Maybe other_cuda(const Package& package, const PublishedBuild& build, const Stack& stack) {
  const Package* host = catalog::package_in(stack, catalog::extension_host().name);
  if (host == nullptr || !host->cuda || !catalog::software_of(build.package).published.extends ||
      catalog::suits_cuda(build, *host->cuda))
    return std::nullopt;
  return clash(Cause::extension_mismatch,
               {"{} is built for CUDA {}, and {} for CUDA {}", Claim::Term(package.label(), Claim::Role::subject),
                build.cuda, host->label(), *host->cuda},
               build.same_minor
                   ? "It has nothing for that very version, and takes no other."
                   : "It needs the CUDA libraries that PyTorch brings, and finds those of another version.",
               {package.origin, host->origin, {.basis = Basis::stated}});
}

// Two requirements of one command that no release meets.
Maybe entries_clash(const Package& package, const Stack& stack) {
  for (const Dependency& refusing : stack.entries) {
    if (refusing.demand.name != package.name || refusing.demand.allows(package.version.value())) continue;
    for (const Dependency& other : stack.entries)
      if (other.install == refusing.install && other.demand.name == package.name &&
          other.demand.allows(*package.version))
        return clash(
            Cause::version_conflict, {"both {} and {} are asked for", other.demand.text(), refusing.demand.text()},
            "No installer can meet both, so nothing is installed.", {other.demand.origin, refusing.demand.origin});
  }
  return std::nullopt;
}

// The package without CUDA that has the same files.
Maybe beside_rival(const Package& package, const PublishedBuild& build, const Stack& stack) {
  for (const Dependency& entry : stack.entries)
    if (entry.demand.name != package.name && !entry.only_limits && entry.demand.name == build.package &&
        has(catalog::software_of(build.package).published.rivals, entry.demand.name))
      return Finding{.cause = Cause::library_conflict,
                     .severity = Severity::warning,
                     .summary = {"{} and {} install the same files", package.name, entry.demand.name},
                     .explanation = fmt::format("The one that comes last wins, and {} has no CUDA. Ask for {} alone.",
                                                entry.demand.name, package.name),
                     .evidence = {package.origin, entry.demand.origin}};
  return std::nullopt;
}

// Nothing brings the CUDA libraries that it does not bring itself.
Maybe lacks_libraries(const Package& package, const Stack& stack) {
  if (!package.bare || !package.cuda) return std::nullopt;
  const int major = package.cuda->major();
  const auto provides = [&](const Package& other) {
    return !other.bare && other.cuda && other.cuda->major() == major &&
           catalog::software_of(other.name).kind == catalog::Software::Kind::framework;
  };
  const auto asks = [&](const Dependency& entry) {
    return entry.demand.name.starts_with("nvidia-cu") &&
           (contains(entry.demand.name, "-cu1") ? entry.demand.name.ends_with(std::to_string(major)) : major > 12);
  };
  const Package* host = catalog::package_in(stack, catalog::extension_host().name);
  const auto& system = stack.system_cuda;
  if (std::ranges::any_of(stack.packages, provides) || std::ranges::any_of(stack.entries, asks) ||
      (system ? system->value == major : host == nullptr || !host->cuda || host->bare))
    return std::nullopt;
  const Claim::Term subject(package.label(), Claim::Role::subject);
  Finding finding{.cause = Cause::library_not_found,
                  .confidence = Confidence::likely,
                  .explanation = "It does not bring them, and no other version can stand in.",
                  .evidence = {package.origin, system ? system->origin : host->origin}};
  if (system) {
    finding.summary = {"{} needs the libraries of CUDA {}, which the image does not have", subject, Version(major)};
  } else {
    finding.severity = Severity::warning;
    finding.summary = {"{} needs the libraries of CUDA {}, and {} brings those of {}", subject, Version(major),
                       host->label(), Version(host->cuda->major())};
  }
  return finding;
}

void member_conflicts(const Package& package, const PublishedBuild& build, const Stack& stack, Findings& findings) {
  Demands demands = package.pins;
  extend(demands, build.needs);
  extend(demands, package.needs);
  for (const Demand& demand : demands) {
    if (const Package* other = refused_by(demand, stack))
      findings.push_back(broken_pin(package, demand, *other, stack));
    else if (auto finding = catalog::software_asked_by(demand) ? std::nullopt : shared_clash(package, demand, stack))
      findings.push_back(std::move(*finding));
  }
  if (auto finding = has_cause(findings, Cause::extension_mismatch) ? std::nullopt : other_cuda(package, build, stack))
    findings.push_back(std::move(*finding));
  for (Maybe finding :
       {entries_clash(package, stack), beside_rival(package, build, stack), lacks_libraries(package, stack)})
    if (finding) findings.push_back(std::move(*finding));
  // The packages that the catalog lacks have no workload to speak for them.
  for (const Package& other : stack.packages)
    for (const Demand& pin : other.pins)
      if (refused_by(pin, stack) == &package && catalog::build_of(other, stack.platform) == nullptr)
        findings.push_back(broken_pin(other, pin, package, stack));
}

Maybe too_old_for(const Gpu& gpu, const Workload& workload, const std::string& compiler, const Fact<Version>& cuda) {
  const catalog::ToolkitRelease* first = catalog::first_toolkit_for({gpu.capability});
  if (first == nullptr || cuda.value.major_minor() >= first->version) return std::nullopt;
  return clash(Cause::toolkit_too_old,
               {"{} compiles with {} of CUDA {}, which is older than your {}", workload, compiler,
                cuda.value.major_minor(), gpu},
               fmt::format("That GPU needs CUDA {} or later.", first->version.text()),
               {workload.origin, cuda.origin, gpu.origin});
}

// The nvcc that a package finds on this machine.
Maybe nvcc_conflict(const Machine& machine, const Workload& workload, const Gpu& gpu) {
  if (machine.toolkits.empty() && !machine.distribution.empty())
    return Finding{.cause = Cause::toolkit_not_found,
                   .severity = Severity::warning,
                   .summary = {"{} compiles its kernels with nvcc, and this machine has none", workload},
                   .explanation = "The CUDA libraries that come with PyTorch include no nvcc.",
                   .evidence = {workload.origin}};
  if (machine.toolkits.empty() || !machine.toolkits.front().version) return std::nullopt;
  const Fact<Version> cuda{*machine.toolkits.front().version, machine.toolkits.front().origin};
  if (auto finding = too_old_for(gpu, workload, "the nvcc", cuda)) return finding;
  const Package* host = catalog::package_in(*workload.stack, catalog::extension_host().name);
  if (host == nullptr || !host->cuda || host->cuda->major() == cuda.value.major() ||
      !catalog::software_of(workload.package).published.extends)
    return std::nullopt;
  return Finding{.cause = Cause::toolkit_framework_mismatch,
                 .severity = Severity::warning,
                 .summary = {"{} compiles with the nvcc of CUDA {}, but {} is built with CUDA {}", workload,
                             cuda.value.major_minor(), host->label(), *host->cuda},
                 .explanation = "Whatever it compiles is refused.",
                 .evidence = {workload.origin, cuda.origin}};
}

}  // namespace

bool is_sideline(const Stack& stack, std::string_view package) {
  const Package* own = catalog::package_in(stack, package);
  const auto brings = [&](const Package& other) {
    return catalog::software_distributed_as(other.name) != nullptr &&
           std::ranges::find(other.pins, own->name, &Demand::name) != other.pins.end();
  };
  return own != nullptr && !own->requested && std::ranges::any_of(stack.packages, brings) &&
         catalog::software_of(package).published.optional;
}

void stack_conflicts(const Workload& workload, Findings& findings) {
  const Package* package = workload.planned ? catalog::package_in(*workload.stack, workload.package) : nullptr;
  if (const PublishedBuild* build =
          package != nullptr ? catalog::build_of(*package, workload.stack->platform) : nullptr)
    member_conflicts(*package, *build, *workload.stack, findings);
}

void compiler_conflicts(const Machine& machine, const Workload& workload, Findings& findings) {
  const auto& published = catalog::software_of(workload.package).published;
  const bool is_built = workload.stack && workload.stack->keeper == Stack::Keeper::installer &&
                        published.ships == catalog::Software::Ships::source;
  const bool uses_nvcc = workload.stack && workload.image.empty() && workload.finds_nvcc && !is_built;
  for (size_t index = 0; workload.compiles && index < machine.gpus.size(); ++index) {
    const Gpu& gpu = machine.gpus[index];
    auto finding = workload.own_compiler
                       ? too_old_for(gpu, workload, "a ptxas", {*workload.own_compiler, {.basis = Basis::stated}})
                   : uses_nvcc ? nvcc_conflict(machine, workload, gpu)
                               : std::nullopt;
    if (!finding) continue;
    finding->blame.gpu = index;
    findings.push_back(std::move(*finding));
  }
}

}  // namespace cuwhy::rules

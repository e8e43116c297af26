#include "rules/compose.hpp"

#include "model/strings.hpp"

namespace cuwhy::rules {
namespace {

Fix edit(std::string summary, const Edit& place, std::string text) {
  return {.summary = std::move(summary), .command = std::move(text), .edit = place};
}

// The lines that follow a line are indented like its key.
std::string indent_of(const std::string& line) {
  return std::string(std::min(line.find_first_not_of("- "), line.size()), ' ');
}

Fix reservation(const Service& service) {
  const std::string& heading = service.heading.replaces;
  const std::string summary = "Reserve the GPUs for it.";
  if (!trim(std::string_view(heading).substr(0, heading.find(" #"))).ends_with(':'))
    return {summary + " Add `gpus: all`."};
  const std::string next = (heading.ends_with('\r') ? "\r\n" : "\n") + service.indent;
  const std::string own = heading.substr(0, heading.find('\r'));
  const std::string end = heading.ends_with('\r') ? "\r" : "";
  if (service.has_deploy)
    return edit(summary + " This key needs Compose 2.30.", service.heading, own + next + "gpus: all" + end);
  const std::vector<std::string> lines = {own, "deploy:", "  resources:", "    reservations:",
                                          "      devices: [{driver: nvidia, count: all, capabilities: [gpu]}]"};
  return edit(summary, service.heading, join(lines, next) + end);
}

}  // namespace

Finding service_conflict(const Service& service) {
  Finding finding{.cause = Cause::container_lacks_gpu, .subject = service.origin.source, .evidence = {service.origin}};
  finding.details[Detail::path] = service.origin.source;
  if (service.lacks_gpu) {
    finding.severity = service.may_be_completed ? Severity::warning : Severity::error;
    finding.confidence = Confidence::likely;
    finding.summary = {"the service {} holds CUDA software, but asks for no GPU", service.name};
    finding.explanation = "It then gets none, unless nvidia is Docker's default runtime.";
    if (service.may_be_completed) finding.explanation += " Another Compose file of that folder may ask for one.";
    finding.fixes = {reservation(service)};
    return finding;
  }
  const Edit& place = service.at_fault;
  const std::string& line = place.replaces;
  const bool in_block = !contains(line, "{");
  finding.evidence.push_back({place.file, place.line, std::string(trim(line))});
  if (service.fault == Service::Fault::count_and_ids) {
    finding.summary = {"the service {} names its GPUs by both `count` and `device_ids`", service.name};
    finding.explanation = "Compose refuses that.";
    finding.fixes = {in_block && !contains(line, "- ")
                         ? edit("Keep only `device_ids`.", place, replace_all(line, "count", "# count"))
                         : Fix{"Take `count` out."}};
    return finding;
  }
  finding.summary = {"the service {} reserves a device without the capability `gpu`", service.name};
  const bool absent = service.fault == Service::Fault::no_capabilities;
  finding.explanation = absent ? "Compose refuses a device without `capabilities`." : "It then gets no CUDA.";
  const std::string summary = "Give the device `capabilities: [gpu]`.";
  if (absent && in_block)
    finding.fixes = {edit(summary, place,
                          line + "\n" + indent_of(line) + "capabilities: [gpu]" + (line.ends_with('\r') ? "\r" : ""))};
  else if (!absent && contains(line, "capabilities: ["))
    finding.fixes = {edit(summary, place, replace_all(line, "capabilities: [", "capabilities: [gpu, "))};
  else
    finding.fixes = {{summary}};
  return finding;
}

}  // namespace cuwhy::rules

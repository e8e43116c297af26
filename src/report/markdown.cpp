#include <fmt/core.h>

#include "model/fleet.hpp"
#include "model/strings.hpp"
#include "report/phrases.hpp"
#include "report/render.hpp"
#include "report/safe_text.hpp"

namespace cuwhy::report {
namespace {

// Prose in which nothing is markup, a link or a mention.
std::string prose(std::string_view text) {
  std::string result;
  for (const char c : redacted(printable(text))) {
    if (std::string_view("\\`*_[]<>#|~&$!").find(c) != std::string_view::npos) result += '\\';
    result += c;
    if (c == '@') result += "&#8203;";
  }
  return result;
}

// The fence is longer than any run of backticks inside.
std::string code_block(const std::vector<std::string>& lines, std::string_view indent = "") {
  std::string body;
  for (const std::string& line : lines) body += fmt::format("{}{}\n", indent, redacted(printable(line)));
  std::string fence = "```";
  while (contains(body, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}{0}{1}\n\n", indent, fence, body);
}

std::string as_text(const Report& part) {
  const std::string text = to_text(part);
  const auto lines = words(text, "\n");
  return code_block({lines.begin(), lines.end()});
}

Fleet without_names(Fleet fleet) {
  for (NodeGroup& group : fleet.groups) {
    const auto hide = [&](std::string& command) {
      command = replace_all(command, "-w " + sh_quote(group.nodes.list), "-w NODES");
    };
    for (Finding& finding : group.findings) {
      for (Fix& fix : finding.fixes) hide(fix.command);
      if (finding.next_step) hide(finding.next_step->command);
    }
    group.nodes.list = counted(group.nodes.names.size(), "node");
    if (!group.peers.list.empty()) group.peers.list = "its healthy peers";
  }
  for (Drift& drift : fleet.drift) drift.nodes.list = counted(drift.nodes.names.size(), "node");
  return fleet;
}

std::string machine_line(const Machine& machine) {
  std::vector<std::string> parts;
  for (const Gpu& gpu : machine.gpus) add_once(parts, gpu.label());
  if (machine.driver.version()) parts.push_back("driver " + machine.driver.version()->value.text());
  for (const Toolkit& toolkit : machine.toolkits)
    if (toolkit.version) add_once(parts, "CUDA " + toolkit.version->text());
  if (machine.os) parts.emplace_back(title_of(*machine.os));
  return parts.empty() ? "" : "**Set-up:** " + prose(join(parts, ", ")) + "\n\n";
}

std::string step_text(const NextStep& step) {
  return "**Next:** " + prose(step.summary) + "\n\n" + code_block({step.command});
}

std::string section(const Finding& finding, const Report& report) {
  std::string out = fmt::format("### `{}` {}\n\n", tag_of(finding), prose(title_of(finding)));
  std::vector<std::string> evidence;
  for (const Origin& origin : finding.evidence)
    evidence.push_back(fmt::format("{}: {}{}", place_of(origin, report), redacted(printable(origin.text)),
                                   origin.count > 1 ? fmt::format("   ({} times)", origin.count) : ""));
  if (!evidence.empty()) out += code_block(evidence);
  if (!finding.explanation.empty()) out += prose(finding.explanation) + "\n\n";
  if (leads_with_step(finding)) out += step_text(*finding.next_step);
  const auto fixes = fixes_beside_step(finding);
  for (const Fix& fix : fixes) {
    out += fmt::format("**{}:** {}\n\n", &fix == &fixes.front() ? "Fix" : "Or",
                       prose(fix.summary + costs_of(fix, report)));
    if (!fix.command.empty()) out += code_block(lines_of(fix));
  }
  if (!finding.alternatives.empty()) {
    out += "Less likely:\n\n";
    for (const Alternative& other : finding.alternatives)
      out += fmt::format("- {} (`{}`)\n", prose(other.summary), code_of(other.cause));
    out += '\n';
  }
  if (finding.next_step && !leads_with_step(finding)) out += step_text(*finding.next_step);
  return out;
}

}  // namespace

std::string to_markdown(const Report& report) {
  std::string out;
  if (!report.headline.empty()) out += prose(report.headline) + "\n\n";
  if (report.fleet) out += as_text({.fleet = std::make_shared<Fleet>(without_names(*report.fleet))});
  for (const Table& table : report.tables) out += as_text({.tables = {table}});
  for (const Option& option : report.options_in_table ? std::vector<Option>() : report.options) {
    out += fmt::format("**{}**{} {}\n\n", prose(title_of(option)),
                       option.needs_driver.empty() ? "." : ", with driver " + option.needs_driver + ".",
                       prose(option.note));
    if (!option.command.empty()) out += code_block({option.command});
  }
  for (const Finding& finding : report.findings)
    if (!report.fleet || !report.fleet->shows_findings) out += section(finding, report);
  if (!report.worked.empty()) out += "**This worked:**\n\n" + code_block({report.worked});
  if (report.next_step && report.tables.empty()) out += step_text(*report.next_step);
  out += machine_line(report.machine);
  if (!report.assumptions.empty()) out += "Assumed: " + prose(join(report.assumptions, "; ")) + ".\n\n";
  for (const Unread& unread : report.unread) out += "Not read: " + prose(unread.source + ": " + unread.reason) + "\n\n";
  return out + "<sub>Written by cuwhy.</sub>\n";
}

}  // namespace cuwhy::report

// Changes to the lines of a project that name packages and indexes.
#include "advice/edit_entries.hpp"

#include <fmt/core.h>

#include "catalog/software.hpp"
#include "catalog/table.hpp"
#include "model/strings.hpp"

namespace cuwhy::advice {
namespace {

using catalog::PublishedBuild;
using Written = Dependency::Spelling;

bool is_about(const Dependency& entry, std::string_view package) {
  const catalog::Software* software = catalog::software_asked_by(entry.demand);
  return software != nullptr && software->name == package;
}

// What an entry must become where the builds refuse it: their own demand, or nothing at all.
std::optional<std::string> in_place_of(const Dependency& entry, const Builds& changed) {
  if (follows_framework(entry) && catalog::build_among(changed, catalog::extension_host().name) != nullptr) return "";
  for (const PublishedBuild* build : changed)
    for (const Demands* demands : {&build->pins, &build->needs})
      for (const Demand& demand : *demands)
        if (demand.name == entry.demand.name && catalog::software_asked_by(demand) == nullptr &&
            !demand.overlaps(entry.demand))
          return demand.text();
  return std::nullopt;
}

class Editor {
 public:
  explicit Editor(const Stack& stack) : stack_(stack) {}

  // An empty text takes the old one out, and with it a line that holds nothing else of use.
  void replace(const Origin& origin, const std::string& old, const std::string& text, bool whole_line = false) {
    std::string* line = line_at(origin);
    const size_t at = line != nullptr ? find_word(*line, old) : std::string::npos;
    if (at == std::string::npos)
      possible_ = false;
    else if (text.empty() && whole_line)
      *line = kGone;
    else
      line->replace(at, old.size(), text);
  }

  // Beside an entry, which by now reads `written`.
  void add(const Dependency& beside, const std::string& written, const std::string& text) {
    std::string* line = line_at(beside.demand.origin);
    const size_t at = line != nullptr ? find_word(*line, written) : std::string::npos;
    if (at == std::string::npos || beside.spelling == Written::poetry ||
        line->ends_with('\\') != is_word(beside, *line)) {
      possible_ = false;
      return;
    }
    const std::string lead = line->substr(0, at);
    const std::string quote = lead.ends_with('"') || lead.ends_with('\'') ? lead.substr(at - 1) : "";
    if (beside.spelling == Written::quoted)
      line->insert(at - quote.size(), quote + text + quote + ", ");
    else if (beside.spelling == Written::word)
      line->insert(at - quote.size(), (text.starts_with('-') ? text : sh_quote(text)) + " ");
    else
      added_[{beside.demand.origin.source, beside.demand.origin.line}].push_back(lead + text + quote +
                                                                                 (line->ends_with('\r') ? "\r" : ""));
  }

  bool write_to(Fix& fix) const {
    if (!possible_ || changed_.empty()) return false;
    for (const auto& [path, lines] : changed_) {
      const auto old = split(stack_.files.at(path), '\n');

      std::vector<std::string> after;
      for (int64_t number = lines.begin()->first; number <= lines.rbegin()->first; ++number) {
        const std::string text(lines.contains(number) ? lines.at(number) : old.at(static_cast<size_t>(number) - 1));
        if (const auto added = added_.find({path, number}); added != added_.end()) extend(after, added->second);
        if (text != kGone) after.push_back(text);
      }
      const Edit edit = Edit::of(path, stack_.files.at(path), lines.begin()->first, lines.rbegin()->first);
      if (fix.edit) fix.further_edits.emplace_back(edit, join(after, "\n"));
      if (!fix.edit) std::tie(fix.edit, fix.command) = std::pair(edit, join(after, "\n"));
    }
    return true;
  }

 private:
  static constexpr std::string_view kGone = "\n";

  // Only a command may go on over lines.
  static bool is_word(const Dependency& entry, const std::string& line) {
    return entry.spelling == Written::word && line.ends_with('\\');
  }

  static size_t find_word(const std::string& line, const std::string& word) {
    const auto joins = [&](size_t at) {
      return at < line.size() && (is_alnum(line[at]) || contains("-_./=", {&line[at], 1}));
    };
    size_t at = word.empty() ? std::string::npos : line.find(word);
    while (at != std::string::npos && ((at > 0 && joins(at - 1) && line[at - 1] != '=') || joins(at + word.size())))
      at = line.find(word, at + 1);
    return at;
  }

  std::string* line_at(const Origin& origin) {
    if (!stack_.files.contains(origin.source) || origin.line == 0) return nullptr;
    const auto [line, is_new] = changed_[origin.source].try_emplace(origin.line);
    if (is_new) line->second = split(stack_.files.at(origin.source), '\n').at(static_cast<size_t>(origin.line) - 1);
    return &line->second;
  }

  const Stack& stack_;
  std::map<std::string, std::map<int64_t, std::string>> changed_;
  std::map<std::pair<std::string, int64_t>, std::vector<std::string>> added_;  // The lines before a line.
  bool possible_ = true;
};

// The user's extras stay, unless they choose the variant.
std::string respelled(const Dependency& entry, const PublishedBuild& build, bool tagged) {
  const std::string whole = requirement_of(build, tagged);
  if (entry.spelling == Written::poetry) return build.version.text();
  const bool keeps_name = entry.demand.name == build.name() && !contains(build.requirement, "cuda");
  return keeps_name && !entry.demand.extras.empty() ? entry.demand.with_extras() + whole.substr(whole.find("=="))
                                                    : whole;
}

const Index* index_for(const Dependency& entry, const PublishedBuild& build) {
  const auto serves = [&](const Index& one) { return catalog::serves(one, catalog::software_of(build.package)); };
  const auto found = std::ranges::find_if(entry.indexes, serves);
  return found == entry.indexes.end() ? nullptr : &*found;
}

bool edit_for_conda(const Builds& builds, const Stack& stack, const Machine& machine, Editor& editor) {
  const auto specs = conda_specs(builds, stack, machine);
  if (specs.size() <= builds.size()) return false;
  const Dependency* last = nullptr;
  std::string written;
  for (const Dependency& entry : stack.entries) {
    if (entry.spelling != Written::conda) continue;
    const auto build = std::ranges::find_if(builds, [&](const auto* one) { return is_about(entry, one->package); });
    if (follows_framework(entry)) editor.replace(entry.demand.origin, entry.written, "", true);
    if (build == builds.end()) continue;
    written = "conda-forge::" + specs[static_cast<size_t>(build - builds.begin())];
    editor.replace(entry.demand.origin, entry.written, written);
    last = &entry;
  }
  if (last != nullptr) editor.add(*last, written, "conda-forge::" + specs.back());
  return last != nullptr;
}

}  // namespace

bool follows_framework(const Dependency& entry) {
  const auto starts = [&](std::string_view start) { return entry.demand.name.starts_with(start); };
  return (entry.demand.pinned() != nullptr || entry.spelling == Written::conda) &&
         std::ranges::any_of(catalog::listed(Lists::runtime_packages), starts);
}

std::vector<Dependency> entries_beside(const Builds& changed, const Stack& stack) {
  std::vector<Dependency> entries = stack.entries;
  std::erase_if(entries, [&](const Dependency& entry) {
    const auto refuses = [&](const PublishedBuild* build) {
      return is_about(entry, build->package) && !satisfies(*build, entry.demand);
    };
    return in_place_of(entry, changed) || std::ranges::any_of(changed, refuses);
  });
  return entries;
}

bool edit_entries(const Builds& named, const Builds& changed, const Stack& stack, const Machine& machine, Fix& fix) {
  Editor editor(stack);
  Builds of_conda;
  const Dependency* anchor = nullptr;
  std::string anchor_text;
  std::vector<std::string> added = undeclared_needs(changed, machine, &stack);
  for (const Dependency& entry : stack.entries) std::erase(added, entry.demand.text());
  std::vector<const Index*> moved;
  std::vector<std::string> indexes;
  for (const PublishedBuild* build : changed) {
    const Package* old = catalog::package_in(stack, build->package);
    if (old != nullptr && old->from_conda) {
      of_conda.push_back(build);
      continue;
    }
    const bool of_family = catalog::software_of(build->package).published.index_per_variant;
    bool written = false;
    bool served = false;
    for (const Dependency& entry : stack.entries) {
      if (!is_about(entry, build->package)) continue;
      const Index* index = of_family || !build->on_pypi ? index_for(entry, *build) : nullptr;
      const bool tagged = index != nullptr ? !index->wins || contains(entry.written, "+") : !build->on_pypi;
      if (entry.spelling == Written::poetry && entry.demand.name != build->name()) return false;
      const std::string text = respelled(entry, *build, tagged);
      if (text != entry.written) editor.replace(entry.demand.origin, entry.written, text);
      if (anchor == nullptr && !entry.only_limits) std::tie(anchor, anchor_text) = std::pair(&entry, text);
      written = written || !entry.only_limits;
      served = served || index != nullptr;
      if (index == nullptr || catalog::variant_of(*index) == build->variant ||
          std::ranges::any_of(moved, [&](const Index* one) { return *one == *index; }))
        continue;
      moved.push_back(index);
      editor.replace(index->origin, index->url, catalog::index_of(*build));
    }
    const auto pins_it = [&](const PublishedBuild* other) {
      const Demand* pin = catalog::find_by(other->pins, build->name(), &Demand::name);
      return pin != nullptr && pin->pinned() != nullptr && has(named, other);
    };
    if (!written && has(named, build) && (!build->on_pypi || std::ranges::none_of(changed, pins_it)))
      added.push_back(requirement_of(*build, !build->on_pypi));
    if (!served && !build->on_pypi) add_once(indexes, "--extra-index-url " + catalog::index_of(*build));
  }
  if (!of_conda.empty() && !edit_for_conda(of_conda, stack, machine, editor)) return false;
  for (const Dependency& entry : stack.entries) {
    const bool of_pip = entry.spelling != Written::conda;
    if (const auto text = of_pip ? in_place_of(entry, changed) : std::nullopt) {
      // A bare word of a command cannot hold `<` or `>`, nor Poetry's value a name.
      const bool as_it_is = entry.spelling == Written::line || (entry.spelling == Written::quoted && !text->empty());
      editor.replace(entry.demand.origin, entry.written,
                     as_it_is ? *text : (entry.spelling == Written::poetry ? "*" : entry.demand.name), true);
      if (as_it_is) std::erase(added, *text);
    } else if (anchor == nullptr && of_pip && !entry.only_limits) {
      std::tie(anchor, anchor_text) = std::pair(&entry, entry.written);
    }
  }
  // A pyproject.toml names an index in its tool's own tables, and for pip not at all.
  const bool in_table = anchor != nullptr && anchor->spelling != Written::line && anchor->spelling != Written::word;
  if (in_table && !indexes.empty() && stack.keeper != Stack::Keeper::file) return false;
  if (!in_table) added.insert(added.begin(), indexes.begin(), indexes.end());
  if (anchor == nullptr && !added.empty()) return false;
  for (const std::string& text : added) editor.add(*anchor, anchor_text, text);
  if (!editor.write_to(fix)) return false;
  if (in_table && !indexes.empty()) fix.summary += " Install with " + join(indexes, " ") + ".";
  return true;
}

bool edit_out(std::string_view package, const Stack& stack, Fix& fix) {
  Editor editor(stack);
  for (const Dependency& entry : stack.entries)
    if (is_about(entry, package) && (entry.spelling == Written::line || entry.spelling == Written::conda))
      editor.replace(entry.demand.origin, entry.written, "# " + entry.written);
  return editor.write_to(fix);
}

}  // namespace cuwhy::advice

#include "sources/project/locks.hpp"

#include <fmt/core.h>

#include "catalog/software.hpp"
#include "model/strings.hpp"
#include "sources/project/pyproject.hpp"

namespace cuwhy::project {
namespace {

using Nodes = std::vector<const Node*>;

// uv's lock is for every platform and extra at once, so its graph is followed from the project.
class UvGraph {
 public:
  UvGraph(const Node& lock, const Platform& platform, std::vector<std::string> extras)
      : platform_(platform), extras_(std::move(extras)) {
    Nodes roots;
    for (const Node& package : lock["package"].children) {
      by_name_[package["name"].text].push_back(&package);
      if (package["source"]["editable"].text == "." || package["source"]["virtual"].text == ".")
        roots.push_back(&package);
    }
    // A workspace without a project of its own, or a script.
    for (const Node* package : roots.empty() ? lock["package"].items() : Nodes()) {
      const auto markers = (*package)["resolution-markers"].items();
      if (markers.empty() || std::ranges::any_of(markers, [&](const Node* one) { return holds(*one); }))
        taken_.push_back(package);
    }
    for (const Node* root : roots) start_at(*root);
    for (size_t i = 0; i < waiting_.size(); ++i)
      for (const Node& dependency : waiting_[i]->children) follow(dependency);
  }

  const Nodes& taken() const { return taken_; }

 private:
  bool holds(const Node& marker) const { return marker_holds(marker.text, platform_, in_markers_) != false; }

  void start_at(const Node& root) {
    const std::string& name = root["name"].text;
    reach(root, "");
    waiting_.push_back(&root["dev-dependencies"]["dev"]);
    for (const std::string& extra : extras_) {
      in_markers_.push_back(package_name(fmt::format("extra-{}-{}-{}", name.size(), name, extra)));
      reach(root, extra);
    }
  }

  void reach(const Node& package, const std::string& extra) {
    if (!seen_.insert({&package, extra}).second) return;
    if (extra.empty()) taken_.push_back(&package);
    waiting_.push_back(extra.empty() ? &package["dependencies"] : &package["optional-dependencies"][extra]);
  }

  void follow(const Node& dependency) {
    if (!holds(dependency["marker"])) return;
    const Nodes& named = by_name_[dependency["name"].text];
    for (size_t i = 0; i < std::min<size_t>(named.size(), 64); ++i) {
      const Node& package = *named[i];
      const auto agrees = [](const Node& asked, const Node& own) { return !asked || asked.text == own.text; };
      if (!agrees(dependency["version"], package["version"]) ||
          !agrees(dependency["source"]["registry"], package["source"]["registry"]))
        continue;
      reach(package, "");
      for (const Node* extra : dependency["extra"].items()) reach(package, extra->text);
    }
  }

  const Platform& platform_;
  std::vector<std::string> extras_;
  std::vector<std::string> in_markers_;
  std::map<std::string, Nodes> by_name_;
  std::set<std::pair<const Node*, std::string>> seen_;
  Nodes waiting_;
  Nodes taken_;
};

// The three formats name a package's index and its other sources each in their own way.
Dependency locked_entry(const Node& package, const Origin& origin) {
  const std::string name = package_name(package["name"].text);
  const auto version = PackageVersion::parse(package["version"].text);
  Dependency entry{version ? Demand::exactly(name, *version) : Demand{name}, "", Dependency::Spelling::locked};
  entry.demand.origin = origin;
  const Node& source = package["source"];
  const Node& markers = package["markers"];
  entry.demand.marker = package["marker"].text + (markers.kind == Node::Kind::table ? markers["main"] : markers).text;
  std::string index =
      package["index"].text + source["registry"].text + (source["type"].text == "legacy" ? source["url"].text : "");
  if (const auto wheels = package["wheels"].items(); index.empty() && !source && !wheels.empty())
    index = folder_of((*wheels.front())["url"].text);
  const std::string address =
      index.empty() ? source["url"].text + source["path"].text + package["archive"]["url"].text : "";
  if (const auto wheel = address.ends_with(".whl") ? entry_of(address, origin, entry.spelling) : std::nullopt)
    std::tie(entry.demand.url, entry.needs) = std::pair(wheel->demand.url, wheel->needs);
  else if (!version || (index.empty() && source) || package["vcs"] || package["directory"] || package["archive"])
    entry.demand.url = "elsewhere";
  if (!index.empty()) entry.indexes = {{index, true, false, origin}};
  return entry;
}

// Poetry's lock keeps what each package asks for.
Package with_pins(const Node& package, const Origin& origin) {
  Package other{package_name(package["name"].text), PackageVersion::parse(package["version"].text)};
  other.origin = origin;
  for (const Node& one : package["dependencies"].children)
    if (const auto pin = one.kind == Node::Kind::text ? poetry_demand(package_name(one.key), one.text) : std::nullopt;
        pin && catalog::software_distributed_as(pin->name) != nullptr && !pin->clauses.empty())
      other.pins.push_back(*pin);
  return other;
}

void install_listed(Reading& reading, Install listed, const std::vector<Dependency>& own, Stack& stack) {
  listed.how = Install::How::as_listed;
  // Beside its plug-in, jax is listed again.
  const Install all = listed;
  std::erase_if(listed.entries, [&](const Dependency& entry) {
    return entry.demand.extras.empty() && std::ranges::any_of(all.entries, [&](const Dependency& other) {
             return other.demand.name == entry.demand.name && !other.demand.extras.empty();
           });
  });
  // Of Poetry's forks, the project's own tag picks one.
  std::erase_if(listed.entries, [&](const Dependency& entry) {
    return std::ranges::any_of(own, [&](const Dependency& asked) {
      const PackageVersion* pinned = asked.demand.pinned();
      return asked.demand.name == entry.demand.name && pinned != nullptr && !pinned->tag().empty() &&
             entry.demand.pinned() != nullptr && entry.demand.pinned()->tag() != pinned->tag() &&
             std::ranges::count(all.entries, entry.demand.name, [](const Dependency& one) { return one.demand.name; }) >
                 1;
    });
  });
  for (Dependency& entry : listed.entries)
    for (const Dependency& other : listed.entries)
      if (other.demand.name == entry.demand.name && other.demand.text() != entry.demand.text())
        entry.demand.url = "either";
  reading.install(listed, stack);
}

}  // namespace

void install_lock(Reading& reading, const std::string& path, const std::vector<std::string>& extras, Stack& stack,
                  const std::vector<Dependency>& own) {
  const Node lock = reading.document(path, parse_toml);
  const bool by_uv = static_cast<bool>(lock["version"]);
  if (!by_uv && !lock["lock-version"] && !lock["metadata"]["lock-version"] && !lock["metadata"]["content-hash"])
    throw BadInput(path, "is no whole lock file: it names no version of its format");
  if (const auto python = Demand::parse("python" + lock["requires-python"].text);
      python && python->clauses.size() == 1 && python->clauses.front().relation == "==" && !stack.python_is_given)
    stack.platform.python = python->clauses.front().version.numbers().major_minor();
  const Nodes packages = by_uv ? UvGraph(lock, stack.platform, extras).taken()
                               : (lock["packages"] ? lock["packages"] : lock["package"]).items();
  const size_t entries = stack.entries.size();
  Install listed;
  for (const Node* package : packages) {
    const Origin origin = reading.at(path, ((*package)["version"] ? (*package)["version"] : *package).line);
    Dependency entry = locked_entry(*package, origin);
    entry.demand.origin.text = entry.demand.name + ": " + origin.text;
    if ((*package)["optional"].text == "true" && !contains(entry.demand.marker, "extra") && extras.empty()) continue;
    if (Package other = with_pins(*package, origin); !other.pins.empty() && !catalog::bears_on_cuda(other.name))
      stack.packages.push_back(std::move(other));
    reading.add(std::move(entry), stack.platform, listed, extras);
  }
  install_listed(reading, std::move(listed), own, stack);
  stack.entries.resize(entries);
}

void install_frozen(Reading& reading, const std::string& path, Stack& stack) {
  Install listed;
  int64_t number = 0;
  for (const std::string_view line : split(reading.text(path), '\n')) {
    const Origin origin = reading.at(path, ++number);
    const auto cells = words(line);
    if (cells.empty() || cells[0].starts_with('#') || cells[0].starts_with("--") || cells[0] == "Package" ||
        cells[0] == "Using")
      continue;
    const bool in_columns = cells.size() > 1 && PackageVersion::parse(cells[1]);
    const std::string text = cells[0] == "-e" ? std::string(cells.back())
                             : in_columns     ? fmt::format("{}=={}", cells[0], cells[1])
                                              : std::string(trim(line));
    if (auto entry = entry_of(text, origin, Dependency::Spelling::locked))
      reading.add(std::move(*entry), stack.platform, listed);
    else if (cells[0] != "-e")
      reading.doubt(origin, "is no line of `pip freeze`");
  }
  install_listed(reading, std::move(listed), {}, stack);
  std::erase_if(stack.entries,
                [](const Dependency& entry) { return catalog::software_distributed_as(entry.demand.name); });
}

}  // namespace cuwhy::project

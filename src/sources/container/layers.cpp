#include "sources/container/layers.hpp"

#include <future>
#include <set>

#include "io/tar.hpp"
#include "model/strings.hpp"
#include "sources/container/digest.hpp"
#include "sources/package/symbols.hpp"

namespace cuwhy::container {
namespace {

using package::File;

constexpr uint64_t kMostKept = 128 << 20;
constexpr size_t kMostFiles = 1 << 20;
constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaque = ".wh..wh..opq";

// What is kept of a file.
struct Content {
  uint64_t size = 0;
  std::optional<io::Reader> metadata;
  std::optional<File> file;
  std::string damage;
};

struct Change {
  io::Member member;
  std::shared_ptr<const Content> content;  // Null where there is nothing to keep.
};

// Package caches and debugging symbols never run. They are read all the same: conda and uv install by hard links, and
// only the first name of such a file has its content.
bool is_spare(std::string_view path) {
  return contains(path, "/.cache/") || path.starts_with("/usr/lib/debug/") || io::matches("*conda*/pkgs/*", path) ||
         io::matches("*forge*/pkgs/*", path);
}

std::string_view last_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

class LayerStack {
 public:
  LayerStack(const package::Extract& extract, const std::string& label) : extract_(extract) { place_.label = label; }

  void add(const Layer& layer, const std::function<void(double)>& advance) {
    io::Tar tar(layer.bytes, {expansion_, advance, binary::likely_fatbin_headers});
    std::vector<Change> changes;
    std::vector<std::string> whiteouts;
    while (auto member = tar.next()) {
      tar.forget_earlier();
      if (++files_ > kMostFiles) throw io::Corrupt("takes the image past the limit of a million files");
      const std::string& path = member->path;
      // Each folder on the way is remembered too.
      expansion_->expand(path.size() * static_cast<uint64_t>(std::ranges::count(path, '/')) / 8);
      const std::string_view name = last_name(path);
      if (name.starts_with(kWhiteout)) {
        whiteouts.push_back(path);
      } else if (!package::named_as_text(name) || package::is_metadata(path) || member->type != io::FileType::file) {
        auto content = member->type == io::FileType::file ? read(path, tar.content()) : nullptr;
        changes.push_back({std::move(*member), std::move(content)});
      }
    }
    // A folder replaces a link, so its whiteouts do not reach where that led.
    for (const auto& [member, content] : changes)
      if (member.type == io::FileType::directory && tree_->read_link(member.path)) remove(real_path(member.path));
    // A whiteout hides only what lower layers hold, wherever it stands in its own.
    for (const std::string& path : whiteouts) white_out(path);
    for (Change& change : changes) apply(change, layer.title);
  }

  package::Walk finish() {
    package::Walk walk;
    std::set<std::string> folders;
    for (const auto& [path, kept] : kept_) {
      if (is_spare(path)) continue;
      if (kept.content->metadata) folders.insert(io::parent_of(path));
      if (!kept.content->damage.empty())
        walk.unread.push_back({place_.shown(path) + ", in " + kept.layer, kept.content->damage});
      if (const auto& file = kept.content->file) {
        place_.files.push_back(*file);
        place_.files.back().path = path;
        place_.files.back().layer = kept.layer;
      }
    }
    for (const std::string& folder : folders) package::note_folder(place_, folder);
    walk.places.push_back(std::move(place_));
    return walk;
  }

 private:
  struct Kept {
    std::shared_ptr<const Content> content;
    std::string layer;
  };

  std::shared_ptr<const Content> read(const std::string& path, const io::Reader& bytes) {
    Content content{bytes.size()};
    if (package::is_metadata(path) || path == "/etc/ld.so.cache") {
      if ((metadata_size_ += bytes.size()) > kMostKept)
        throw io::Corrupt("takes the image past the limit of 128 MiB of package metadata");
      content.metadata = io::Reader(std::string(bytes.loaded().view()));
      return std::make_shared<const Content>(std::move(content));
    }
    if (package::format_of(path, bytes.first(64).loaded().view()) != package::Format::binary) return nullptr;
    try {
      content.file = package::read_file(path, bytes, false, extract_);
      if (content.file && content.file->dynamic) package::keep_symbols(bytes, *content.file);
    } catch (const io::Corrupt& damage) {
      content.damage = damage.what();  // If the layer itself is damaged, its next member says so.
    }
    return std::make_shared<const Content>(std::move(content));
  }

  // A layer may write through a link of a lower one, which resolves inside the image.
  std::string real_folder(const std::string& folder) const {
    for (std::string known = folder;; known = io::parent_of(known))
      if (const auto real = tree_->resolve(known); real || known == "/")
        return io::normal_path(real.value.value_or("/") + "/" + folder.substr(known.size()));
  }

  std::string real_path(const std::string& path) const {
    return io::join_path(real_folder(io::parent_of(path)), last_name(path));
  }

  void remove(const std::string& path) {
    tree_->remove(path);
    kept_.erase(path);
    kept_.erase(kept_.lower_bound(path + "/"), kept_.lower_bound(path + "0"));  // '0' follows '/'.
  }

  void white_out(const std::string& path) {
    const std::string folder = real_folder(io::parent_of(path));
    const std::string_view name = last_name(path);
    for (const std::string& hidden :
         name == kOpaque ? tree_->names(folder) : std::vector{std::string(name.substr(kWhiteout.size()))})
      if (hidden.find_first_not_of('.') != std::string::npos) remove(io::join_path(folder, hidden));
  }

  void apply(Change& change, const std::string& layer) {
    const io::Member& member = change.member;
    if (member.path == "/") return;
    const std::string path = real_path(member.path);
    if (member.type == io::FileType::directory) {
      kept_.erase(path);
      return tree_->add_directory(path);
    }
    if (const auto target = member.hard ? kept_.find(real_path(member.link)) : kept_.end(); target != kept_.end())
      change.content = target->second.content;
    // A hard link to a symbolic one is symbolic too.
    const auto leads_to = member.hard ? tree_->read_link(member.link).value : member.link;
    remove(path);
    if (member.type == io::FileType::link && leads_to) return tree_->add_link(path, *leads_to);
    if (!change.content) return tree_->add_file(path, member.size);
    tree_->add_file(path, change.content->size, change.content->metadata);
    kept_[path] = {std::move(change.content), layer};
  }

  const package::Extract& extract_;
  std::shared_ptr<io::MemoryTree> tree_ = std::make_shared<io::MemoryTree>();
  package::Place place_{package::Place::Kind::folder, tree_, "/"};
  std::shared_ptr<io::Expansion> expansion_ = std::make_shared<io::Expansion>();
  std::map<std::string, Kept> kept_;
  uint64_t metadata_size_ = 0;
  size_t files_ = 0;
};

}  // namespace

package::Walk walk_image(const StoredImage& image, const package::Extract& extract, const package::Progress& progress) {
  if (image.root) return package::walk(image.root, "/", extract, progress, image.label);
  double total = 1;
  for (const Layer& layer : image.layers) total += static_cast<double>(layer.bytes.size());
  LayerStack stack(extract, image.label + ":");
  double done = 0;
  for (const Layer& layer : image.layers) {
    const auto size = static_cast<double>(layer.bytes.size());
    const std::string what = image.label + ", " + layer.title;
    try {
      // Two readers of one compressed archive would keep turning its decompressor back.
      auto verified = std::async(image.packed_again ? std::launch::deferred : std::launch::async,
                                 [&] { verify(layer.bytes, layer.digest); });
      stack.add(layer, [&](double part) { progress(what, (done + part * size) / total); });
      verified.get();
    } catch (const io::Corrupt& damage) {
      throw io::Corrupt(layer.title + " " + damage.what());
    }
    done += size;
  }
  return stack.finish();
}

}  // namespace cuwhy::container

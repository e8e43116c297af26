#include "sources/container/context.hpp"

#include "model/strings.hpp"
#include "sources/project/reading.hpp"

namespace cuwhy::container {

std::string Copies::absolute(const std::string& path) const {
  return io::normal_path(path.starts_with('/') ? path : io::join_path(working_folder_, path)).substr(0, 4096);
}

std::string Copies::in_context(const std::string& source) const {
  // Nothing outside the context can be copied.
  const std::string within = "." + io::normal_path("/" + source);
  for (const std::string& folder : folders_)
    if (std::string path = project::beside(folder + "/", within); !tree_->glob(path).empty()) return path;
  return project::beside(folders_.front() + "/", within);
}

void Copies::copy(const std::string& source, const std::string& target, bool one_of_several) {
  const auto put = [&](const std::string& place, const std::string& path) {
    auto& earlier = copied_[absolute(place)];
    std::erase_if(earlier, [&](const auto& one) { return one.second == path; });
    if (earlier.size() == 16) earlier.erase(earlier.begin());
    earlier.emplace_back(++turn_, path);
  };
  if (source.empty()) return put(target, "");
  const std::string pattern = in_context(source);
  const bool into_folder =
      one_of_several || target.ends_with('/') || target.ends_with('.') || absolute(target) == working_folder_;
  for (const std::string& path : contains(pattern, "*") ? tree_->glob(pattern) : std::vector{pattern}) {
    const bool is_folder = tree_->is_directory(path) || source.ends_with('/');
    put(into_folder && !is_folder ? io::join_path(target, base_name(path)) : target, path);
    // Without a slash at its end, the target may still be a folder that is there.
    if (!into_folder && !is_folder) put(io::join_path(target, base_name(path)), path);
  }
}

std::string Copies::locate(const std::string& path) const {
  const std::string wanted = absolute(path);
  std::tuple<bool, size_t, std::string> best;
  for (std::string place = wanted;; place = io::parent_of(place)) {
    for (const auto& [turn, source] : copied_.contains(place) ? copied_.at(place) : decltype(copied_)::mapped_type()) {
      const std::string found = source.empty() ? "" : project::beside(source + "/", "./" + wanted.substr(place.size()));
      best = std::max(best, {source.empty() ? place == wanted : tree_->exists(found), turn, found});
    }
    if (place == "/") break;
  }
  // A project whose files were copied one by one.
  if (const auto file = copied_.find(io::join_path(wanted, "pyproject.toml"));
      !std::get<0>(best) && file != copied_.end())
    return file->second.back().second.empty() ? "" : io::parent_of(file->second.back().second);
  return std::get<2>(best);
}

}  // namespace cuwhy::container

#pragma once

#include "io/file_tree.hpp"

namespace cuwhy::container {

// Where the files of a stage have come from in the context of its build.
class Copies {
 public:
  // `folders` may each be the context, the likeliest first.
  Copies(const io::FileTree& tree, std::vector<std::string> folders) : tree_(&tree), folders_(std::move(folders)) {}

  const std::string& working_folder() const { return working_folder_; }
  void enter(const std::string& folder) { working_folder_ = absolute(folder); }
  // An empty source is something else than the context: another stage, an address or a here-document.
  void copy(const std::string& source, const std::string& target, bool one_of_several);

  // The file or folder of the context that is at this path of the stage. Empty if it is not from there; it need not
  // exist.
  std::string locate(const std::string& path) const;

 private:
  std::string absolute(const std::string& path) const;
  std::string in_context(const std::string& source) const;

  const io::FileTree* tree_;
  std::vector<std::string> folders_;
  std::string working_folder_ = "/";
  // For each path of the stage, what was put there, with its turn. A folder may get several.
  std::map<std::string, std::vector<std::pair<size_t, std::string>>> copied_;
  size_t turn_ = 0;
};

}  // namespace cuwhy::container

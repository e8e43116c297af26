#pragma once

#include <set>

#include "catalog/packages.hpp"
#include "sources/package/frameworks.hpp"

namespace cuwhy::package {

// The packages of the catalog that are installed, and those others that pin one of them.
Stack stack_of(const io::FileTree& tree, const Environment& environment, const std::vector<Framework>& frameworks);

// The packages outside the catalog that its applications and kernel libraries bring, also through others.
std::set<std::string> auxiliary_packages(const io::FileTree& tree, const Environment& environment, const Stack& stack);

// The build of the catalog that an installed package is; null for one that was compiled on a machine of the user's.
const catalog::PublishedBuild* published_build(const io::FileTree& tree, const Distribution& package,
                                               const Stack& stack);

}  // namespace cuwhy::package

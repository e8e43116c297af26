#pragma once

#include <deque>

#include "sources/package/frameworks.hpp"
#include "sources/package/walk.hpp"

namespace cuwhy::package {

// A file, with what was learnt of its part in the place.
struct Entry {
  File file;
  bool loaded = false;
  bool direct = false;                   // The file that the user named links it.
  const Framework* framework = nullptr;  // The first that loads it.
};

// The files of a place, and the packages around them.
struct Contents {
  // Takes the files over.
  explicit Contents(Place& from);

  bool is_named(const File& file) const { return file.path == place.root; }
  bool is_environment() const { return !environment.packages.empty(); }
  // The user named the framework, or a folder that holds it.
  bool is_asked_about(const Framework& framework) const;
  const Framework* framework_holding(const std::string& path) const;

  const Place& place;
  Environment environment;
  std::vector<Framework> frameworks;
  Stack stack;
  std::deque<Entry> entries;
};

}  // namespace cuwhy::package

#pragma once

#include <string>
#include <vector>

#include "sources/package/device_code.hpp"
#include "sources/package/links.hpp"

namespace cuwhy::package {

struct SurveyOptions {
  Wishes wishes;
  Progress progress;
  Variables variables;
  bool driver_expected = false;  // The target is this machine, so the driver's libraries must be here too.
  std::function<void(const std::string& prefix, Stack&)> add_keeper;  // Adds the project that an environment is of.
};

// What would run of a file, a folder or an archive, as facts.
struct Survey {
  std::vector<Workload> workloads;  // Within a package, the file that says most about it comes first.
  std::vector<Unread> unread;
  std::vector<std::string> assumptions;
  std::vector<std::string> unseen;  // Libraries that are needed, and that there is no reason to expect here.
};

void survey(const std::shared_ptr<const io::FileTree>& tree, const std::string& path, const SurveyOptions& options,
            Survey& into);

// The same in two steps, for files that are found in another way. The first refers to `options`.
Extract extract_for(const SurveyOptions& options);
void survey(Walk found, const SurveyOptions& options, Survey& into);

}  // namespace cuwhy::package

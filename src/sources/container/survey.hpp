#pragma once

#include <string>
#include <vector>

#include "model/container.hpp"
#include "sources/container/store.hpp"
#include "sources/package/survey.hpp"
#include "sources/project/project.hpp"

namespace cuwhy::container {

struct Options {
  std::string cpu;  // Picks a platform of an index; empty if the target's is not known.
  bool fetch_layers = false;
  std::vector<std::string> build_arguments;
  bool offline = false;
  project::Options project;
};

struct Input {
  std::optional<Container> container;  // Nothing for a folder, an archive or a binary, which `package::walk` reads.
  std::vector<StoredImage> images;
};

// The list of which reader takes which argument of `check` and `inspect`. Throws io::Corrupt or BadInput.
Input open_input(const std::string& input, const Options& options, const package::Progress& progress);

// The files of a folder that say what its project builds and installs, in that order.
// `passed_over` gets those that are for other uses.
std::vector<std::string> project_inputs(const std::string& folder, std::vector<std::string>& passed_over);

// Adds the workloads of any input to `into`. Returns what else is known of an image or a project's file.
std::optional<Container> survey(const std::string& input, const Options& options, const package::SurveyOptions& files,
                                package::Survey& into);

}  // namespace cuwhy::container

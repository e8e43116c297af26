#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"

namespace cuwhy {

enum class BuildSystem { nvcc, cmake, torch_extension };

// Something that keeps an answer from being "it runs".
struct Doubt {
  enum class Inside { nothing, apptainer, enroot };

  std::string text;   // A sentence.
  std::string input;  // The arguments with which `check` would settle it, quoted; empty if there are none.
  Inside inside = Inside::nothing;  // The tool whose image `input` is, where `check` cannot read it from outside.
};

// A command of a Dockerfile that needs nvcc.
struct CompileStep {
  Origin origin;
  Confidence confidence = Confidence::certain;  // That it does.
  BuildSystem system = BuildSystem::nvcc;
  Build build;
  std::optional<Origin> base_without_nvcc;  // The stage's FROM.
  std::string base_with_nvcc;
  std::optional<Origin> detects_gpu;  // What leaves the architectures to the GPU at hand.
};

// A service of a Compose file whose GPUs are not asked for as they must be.
struct Service {
  enum class Fault { none, no_capabilities, count_and_ids, no_compute };

  std::string name;
  std::string software;  // Its image, or its build.
  Origin origin;
  Edit heading;
  std::string indent;  // Of its keys.
  bool lacks_gpu = false;
  bool has_deploy = false;
  bool may_be_completed = false;  // By another Compose file.
  Fault fault = Fault::none;
  Edit at_fault;
};

// What an image's name, its configuration, a Dockerfile, a Compose file or a project's file tells.
struct Container {
  std::vector<Workload> workloads;
  std::vector<CompileStep> steps;
  std::vector<Origin> driver_installs;
  std::vector<Doubt> doubts;
  std::vector<std::string> assumptions;
  std::vector<Service> services;
  bool is_project = false;
  std::vector<std::string> files_read;
};

}  // namespace cuwhy

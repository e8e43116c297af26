#include "sources/container/survey.hpp"

#include <fmt/core.h>

#include <array>

#include "catalog/images.hpp"
#include "io/stream.hpp"
#include "model/strings.hpp"
#include "sources/container/compose.hpp"
#include "sources/container/config.hpp"
#include "sources/container/dockerfile.hpp"
#include "sources/container/layers.hpp"
#include "sources/container/registry.hpp"
#include "sources/project/reading.hpp"

namespace cuwhy::container {
namespace {

// Apptainer's format, and enroot's.
bool is_sif(const io::Reader& file) { return file.size() > 41 && file.from(32).starts_with("SIF_MAGIC"); }
bool is_squashfs(const io::Reader& file) { return file.starts_with("hsqs"); }

Container by_name(const std::string& name) {
  const auto image = catalog::image_named(name);
  const std::string remote = sh_quote("docker://" + name);
  if (!image) return {.doubts = {{fmt::format("The catalog does not know {}.", name), remote}}};
  if (image->platforms.empty())
    return {.doubts = {{name + " holds no CUDA, so all depends on what is installed into it."}}};
  return {.workloads = image->platforms};
}

// The files of an image meet the image's own variables, and no driver.
void add_files(const StoredImage& image, const package::SurveyOptions& host, Workload& whole, package::Survey& into) {
  const Config& config = image.config;
  const package::SurveyOptions options{
      host.wishes, host.progress, package::Variables::from([&](const char* name) { return config.variable(name); })};
  package::Walk walk = walk_image(image, package::extract_for(options), options.progress);
  const io::FileTree& tree = *walk.places.at(0).tree;
  if (tree.glob("/usr/local/cuda*/compat/lib*").empty() || tree.exists("/.singularity.d"))
    whole.compat_branches.clear();
  // Up to Jetson Linux 32, the board's CUDA libraries are mounted into the container.
  const bool borrows =
      whole.l4t ? whole.l4t->first.major() <= 32 : whole.cpu == "aarch64" && !tree.glob("/usr/local/cuda-10.*").empty();
  const size_t first = into.workloads.size();
  package::survey(std::move(walk), options, into);
  for (size_t i = first; i < into.workloads.size(); ++i) {
    Workload& file = into.workloads[i];
    file.image = image.label;
    file.os.reset();  // Docker on Windows runs it too.
    // An image's tools may be for other CPUs, and say nothing of the whole.
    if (whole.cpu && file.cpu != whole.cpu && file.cpu) file = {.image = image.label, .path = file.path};
    if (!file.cuda || !whole.cuda || file.cuda->value.major() <= whole.cuda->value.major())
      file.compat_branches = whole.compat_branches;
    if (borrows) std::erase_if(file.libraries, [](const Library& library) { return library.path.empty(); });
  }
  // What was read stands in for what the catalog and the variables suggest.
  const auto measured = [](const Workload& file) { return file.has_code() || file.cpu_only; };
  if (std::none_of(into.workloads.begin() + static_cast<std::ptrdiff_t>(first), into.workloads.end(), measured)) return;
  whole.units.clear();
  whole.cuda.reset();
  whole.cpu_only.reset();
}

void add_image(const StoredImage& image, const Options& options, const package::SurveyOptions& files,
               package::Survey& into, Container& result) {
  Workload whole = image_workload(image);
  const bool other_cpu = !options.cpu.empty() && whole.cpu && whole.cpu != options.cpu;
  if (image.config.platform.starts_with("windows/"))
    throw io::Corrupt("is an image for Windows containers, which get no CUDA");
  if (image.has_files() && !other_cpu) add_files(image, files, whole, into);
  if (options.cpu.empty() && image.platforms.size() > 1 && whole.cpu)
    result.assumptions.push_back(fmt::format("the CPU is {} (--cpu)", *whole.cpu));
  if (!image.has_files() && whole.units.empty() && !whole.cpu_only && image.label.starts_with("docker://")) {
    if (whole.cuda || !whole.requirements.empty())
      result.assumptions.emplace_back("the programs in the image have code for the GPU (--layers reads them)");
    else if (!options.fetch_layers)
      result.doubts.push_back({fmt::format("The configuration of {} says nothing of CUDA.", image.name),
                               sh_quote(image.label) + " --layers"});
  }
  result.workloads.push_back(std::move(whole));
}

}  // namespace

Input open_input(const std::string& input, const Options& options, const package::Progress& progress) {
  const io::DiskTree host;
  if (input == "-" && !options.offline)
    return {project::read_piped(host, io::stream_name(input), io::read_stream(input, project::kMostBytes + 1),
                                options.project)};
  if (input.starts_with("docker://"))
    return options.offline ? Input{Container{}}
                           : Input{Container{}, {fetch_image(input, options.cpu, options.fetch_layers, progress)}};
  if (auto images = open_images(input, options.cpu.empty() ? "x86_64" : options.cpu, progress); !images.empty())
    return {Container{}, std::move(images)};
  const BuildOptions build{options.build_arguments, options.cpu, options.project.extras};
  if (is_compose_file(host, input)) return {options.offline ? Container{} : read_compose_file(host, input, build)};
  if (is_dockerfile(host, input)) return {options.offline ? Container{} : read_dockerfile(host, input, build)};
  if (project::is_project_file(host, input))
    return {options.offline ? Container{} : project::read_project_file(host, input, options.project)};
  if (const auto file = host.open(input); file && (is_sif(*file) || is_squashfs(*file)))
    return {Container{.doubts = {{.text = input + " holds a SquashFS file system, which cuwhy reads only from inside.",
                                  .input = sh_quote(input),
                                  .inside = is_sif(*file) ? Doubt::Inside::apptainer : Doubt::Inside::enroot}}}};
  const auto name = catalog::ImageName::parse(input);
  if (name && !(name->tag + name->digest).empty() && host.status(input).missing()) return {by_name(input)};
  return {};
}

std::vector<std::string> project_inputs(const std::string& folder, std::vector<std::string>& passed_over) {
  const io::DiskTree host;
  const auto has_file = [&](const char* name) { return host.exists(io::join_path(folder, name)); };
  if (!host.is_directory(folder) ||
      std::ranges::any_of(std::array{"pyvenv.cfg", "conda-meta", "etc/os-release"}, has_file))
    return {};
  auto inputs = project::project_files_in(host, folder, passed_over);
  // A Compose file brings the Dockerfiles that it builds.
  for (const char* name :
       {"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml", "Dockerfile", "Containerfile"})
    if (has_file(name)) {
      inputs.insert(inputs.begin(), project::beside(folder + "/", name));
      break;
    }
  return inputs;
}

std::optional<Container> survey(const std::string& input, const Options& options, const package::SurveyOptions& files,
                                package::Survey& into) {
  try {
    auto [container, images] = open_input(input, options, files.progress);
    if (!container) {
      const auto host = std::make_shared<const io::DiskTree>();
      package::SurveyOptions with_projects = files;
      with_projects.add_keeper = [&](const std::string& prefix, Stack& stack) {
        project::add_keeper(*host, prefix, stack);
      };
      package::survey(host, input, with_projects, into);
      return std::nullopt;
    }
    for (const StoredImage& image : images) add_image(image, options, files, into, *container);
    std::ranges::move(container->workloads, std::back_inserter(into.workloads));
    container->workloads.clear();
    return container;
  } catch (const io::Corrupt& damage) {
    into.unread.push_back({input, damage.what()});
    return Container{};
  } catch (const BadInput& damage) {
    into.unread.push_back(damage.unread());
    return Container{};
  }
}

}  // namespace cuwhy::container

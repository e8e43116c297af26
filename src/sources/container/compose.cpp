#include "sources/container/compose.hpp"

#include <fmt/core.h>

#include "catalog/images.hpp"
#include "model/strings.hpp"
#include "model/utf8.hpp"
#include "sources/container/dockerfile_syntax.hpp"
#include "sources/project/reading.hpp"

namespace cuwhy::container {
namespace {

using project::Node;

constexpr size_t kMostServices = 256;

bool is_yaml(const std::string& path) { return path.ends_with(".yml") || path.ends_with(".yaml"); }

class Compose {
 public:
  Compose(const io::FileTree& tree, std::string path, const BuildOptions& options)
      : reading_(tree, {}), path_(std::move(path)), options_(options) {
    const std::string settings = project::beside(path_, ".env");
    for (const std::string_view line :
         tree.open(settings) ? words(reading_.text(settings), "\r\n") : std::vector<std::string_view>())
      if (const auto sides = words(line, "=\"' "); sides.size() > 1 && !line.starts_with('#'))
        variables_[std::string(sides[0])] = {std::string(sides[1]), {}};
  }

  Container read() {
    const Node file = reading_.document(path_, project::parse_yaml);
    if (file["services"].kind != Node::Kind::table && !file["include"]) throw BadInput(path_, "has no `services`");
    if (file["services"].children.size() > kMostServices)
      throw BadInput(path_, "has more than the limit of 256 services");
    if (file["include"]) reading_.doubt(at(file["include"]), "includes other files; check those too");
    for (const Node& service : file["services"].children) add(service);
    // One image often serves several services, of which one uses the GPU.
    std::erase_if(result_.services,
                  [&](const Service& one) { return one.lacks_gpu && with_gpu_.contains(one.software); });
    if (judged_.empty()) {
      result_.is_project = true;
      for (const Node& service : file["services"].children)
        if (service["extends"]) doubt_extending(service);
    }
    reading_.conclude({}, path_, false, result_);
    return std::move(result_);
  }

 private:
  Origin at(const Node& node) const { return reading_.at(path_, node.line); }
  Edit place_of(const Node& node) {
    const int64_t line = at(node).line;
    return Edit::of(path_, reading_.text(path_), line, line);
  }

  std::string filled(const Node& node) const {
    const auto commands = commands_of('"' + replace_all(node.text, "\"", "") + '"', node.line, variables_, false);
    return commands.empty() || commands.front().empty() ? "" : commands.front().front().text;
  }

  // Whether it gets NVIDIA's GPUs. A reservation that Compose refuses, or that brings no CUDA, is noted.
  bool asks_for_gpu(const Node& service, Service& noted) {
    const auto names = [&](const Node& list, std::string_view word) {
      return std::ranges::any_of(list.items(),
                                 [&](const Node* one) { return contains(filled(*one) + (*one)["source"].text, word); });
    };
    bool asks =
        service["gpus"] || contains(filled(service["runtime"]), "nvidia") || names(service["devices"], "nvidia");
    for (const Node* device : service["deploy"]["resources"]["reservations"]["devices"].items()) {
      const Node& capabilities = (*device)["capabilities"];
      const std::string driver = filled((*device)["driver"]);
      if (!driver.empty() && driver != "nvidia" && !names((*device)["device_ids"], "nvidia")) continue;
      asks = true;
      noted.fault = !capabilities                                   ? Service::Fault::no_capabilities
                    : (*device)["count"] && (*device)["device_ids"] ? Service::Fault::count_and_ids
                    : !names(capabilities, "gpu") && !names(capabilities, "compute") && !names(capabilities, "all")
                        ? Service::Fault::no_compute
                        : noted.fault;
      if (noted.fault == Service::Fault::none || noted.at_fault.line > 0) continue;
      const Node& line =
          noted.fault == Service::Fault::count_and_ids ? (*device)["count"] : (capabilities ? capabilities : *device);
      noted.at_fault = place_of(line);
    }
    return asks;
  }

  Container of_image(const Node& node) {
    const std::string name = filled(node);
    const auto image = contains(name, "$") ? std::nullopt : catalog::image_named(name);
    if (!image)
      return {.doubts = {{fmt::format("The catalog does not know {}, on line {} of {}.", node.text, node.line, path_),
                          contains(name, "$") ? "" : sh_quote("docker://" + name)}}};
    Container container{.workloads = image->platforms};
    for (Workload& workload : container.workloads) {
      workload.origin = at(node);
      workload.origin.basis = Basis::stated;
      workload.path = path_;
      workload.owner = workload.name;
      workload.variant_of = path_ + name;
      workload.named_at = place_of(node);
    }
    return container;
  }

  Container of_build(const Node& build, std::string& software) {
    BuildOptions options = options_;
    options.context = project::beside(path_, build.kind == Node::Kind::text ? filled(build) : filled(build["context"]));
    options.target = filled(build["target"]);
    options.arguments.clear();
    for (const Node& argument : build["args"].children)
      options.arguments.push_back((argument.key.empty() ? "" : argument.key + "=") + filled(argument));
    extend(options.arguments, options_.arguments);
    const std::string file =
        project::beside(options.context + "/", build["dockerfile"] ? filled(build["dockerfile"]) : "Dockerfile");
    software = file + " " + options.target + " " + join(options.arguments, " ");
    if (build["dockerfile_inline"] || !reading_.tree().exists(file))
      return {.doubts = {
                  {fmt::format("cuwhy does not find the Dockerfile that line {} of {} builds.", build.line, path_)}}};
    if (const auto known = builds_.find(software); known != builds_.end()) return known->second;
    try {
      return builds_[software] = read_dockerfile(reading_.tree(), file, options);
    } catch (const io::Corrupt& damage) {
      throw BadInput(file, damage.what());
    }
  }

  void doubt_extending(const Node& service) {
    reading_.doubt(at(service["extends"]), "extends another service, which cuwhy does not follow");
  }

  void add(const Node& service) {
    Service noted{
        .name = service.key, .software = filled(service["image"]), .origin = at(service), .heading = place_of(service)};
    const bool asks = asks_for_gpu(service, noted);
    const Container own = service["build"]   ? of_build(service["build"], noted.software)
                          : service["image"] ? of_image(service["image"])
                                             : Container();
    const bool uses_cuda = std::ranges::any_of(own.workloads, [](const Workload& one) { return one.cuda.has_value(); });
    if (service["extends"] && (asks || uses_cuda || !(service["image"] || service["build"]))) doubt_extending(service);
    if (!asks && !uses_cuda) return;
    if (asks) with_gpu_.insert(noted.software);
    noted.lacks_gpu = !asks && !service["extends"];
    noted.has_deploy = static_cast<bool>(service["deploy"]);
    // Compose merges such a file in by itself, or on request.
    noted.may_be_completed = reading_.tree().glob(project::beside(path_, "*compose*.y*ml")).size() > 1;
    const auto lines = split(reading_.text(path_), '\n');
    for (auto line = static_cast<size_t>(noted.heading.line); line < lines.size() && noted.indent.empty(); ++line)
      if (const std::string_view text = trim(lines[line]); !text.empty() && !text.starts_with('#'))
        noted.indent = lines[line].substr(0, lines[line].find_first_not_of(' '));
    if (noted.lacks_gpu || noted.fault != Service::Fault::none) result_.services.push_back(noted);
    if (!judged_.insert(noted.software).second) return;
    extend(result_.workloads, own.workloads);
    extend(result_.steps, own.steps);
    extend(result_.driver_installs, own.driver_installs);
    extend(result_.doubts, own.doubts);
    extend(result_.assumptions, own.assumptions);
    extend(result_.files_read, own.files_read);
    if (own.workloads.empty() && own.doubts.empty())
      reading_.doubt(noted.origin, "has a service with a GPU, in whose image cuwhy sees no CUDA");
  }

  project::Reading reading_;
  std::string path_;
  const BuildOptions& options_;
  Variables variables_;
  std::map<std::string, Container> builds_;
  std::set<std::string> with_gpu_;
  std::set<std::string> judged_;
  Container result_;
};

}  // namespace

bool is_compose_file(const io::FileTree& tree, const std::string& path) {
  const auto file = is_yaml(path) ? tree.open(path) : io::Result<io::Reader>();
  return file && (contains(base_name(path), "compose") ||
                  contains("\n" + to_utf8(file->first(8192).loaded().view()), "\nservices:"));
}

Container read_compose_file(const io::FileTree& tree, const std::string& path, const BuildOptions& options) {
  return Compose(tree, path, options).read();
}

}  // namespace cuwhy::container

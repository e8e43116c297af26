#include "catalog/builds.hpp"

#include "catalog/gpus.hpp"
#include "catalog/releases.hpp"
#include "catalog/software.hpp"
#include "catalog/table.hpp"

namespace cuwhy::catalog {
namespace {

// NVIDIA lists no architectures for an image. It supports every GPU from `least` on that its toolkit knows.
std::vector<Arch> ngc_cubins(const Version& cuda, Capability least) {
  std::vector<Arch> cubins = toolkit(cuda)->targets;
  std::erase_if(cubins, [&](Arch arch) { return arch.suffix != 0 || arch.capability < least; });
  return cubins;
}

std::string name_of(const PublishedBuild& build, const Version& release) {
  const bool framework = software_of(build.package).kind == Software::Kind::framework;
  const std::string name = (framework ? build.package : build.name()) + " " +
                           (build.version.text().empty() ? release.text() : build.version.text());
  return build.variant.empty() ? name : name + " (" + build.variant + ")";
}

std::vector<PublishedBuild> monthly_images(const Row& row) {
  std::vector<PublishedBuild> images;
  for (const std::string_view framework : {"pytorch", "tensorflow"}) {
    for (const std::string_view platform : words(row["platforms"])) {
      if (row[framework].empty() || platform == "igpu") continue;  // jetpack.tsv has the images for Jetson boards.
      PublishedBuild image{.package = "ngc/" + std::string(framework),
                           .releases = row.get<VersionRange>("releases"),
                           .variant = std::string(framework) + " " + row.text(framework),
                           .cuda = row.get<Version>("cuda"),
                           .cpu = *parse_cpu(platform),
                           .least_capability = row.get<Capability>("least_cc"),
                           .recalled = row["basis"] == "recalled"};
      image.cubins = ngc_cubins(image.cuda, *image.least_capability);
      image.image = ngc_image_name(image.package, image.releases.last);
      for (const Version& branch : row.list<Version>("compat")) image.compat_branches.push_back(branch.major());
      images.push_back(std::move(image));
    }
  }
  return images;
}

void add_jetson_image(std::vector<PublishedBuild>& images, const JetPack& jetpack, const char* package,
                      const std::string& name) {
  // From JetPack 7 on, the boards run the monthly images for Arm servers.
  if (name.empty() || jetpack.jetpack.first.major() >= 7) return;
  // The tag starts with a release of Jetson Linux, as r32.7.1, or with a month.
  const std::string_view tag = words(name, ":").back();
  const Version release = Version::parse(words(tag, "r-").front()).value();
  PublishedBuild image{.package = package,
                       .releases = {release, release},
                       .variant = "JetPack " + jetpack.jetpack.last.major_minor().text(),
                       .cuda = jetpack.cuda,
                       .cpu = "aarch64",
                       .image = name,
                       .l4t = jetpack.l4t};
  for (const Capability board : jetpack.boards) image.cubins.push_back({board});
  images.push_back(std::move(image));
}

}  // namespace

const std::vector<PublishedBuild>& wheels() {
  static const auto rows = load("builds.tsv", [](const Row& row) {
    const auto platform = split(row["platform"], '-');
    return PublishedBuild{row.text("package"),
                          row.get<VersionRange>("releases"),
                          row.text("variant"),
                          row.get<Version>("cuda"),
                          parse_os(platform.at(0)).value(),
                          std::string(platform.at(1)),
                          row.list<Arch>("cubins"),
                          row.list<Arch>("ptx"),
                          row.maybe<Capability>("least_cc"),
                          row.list<VersionRange>("pythons"),
                          row.yes("default"),
                          row["basis"] == "recalled",
                          row["basis"] == "inferred",
                          row.text("requirement"),
                          row.text("install"),
                          row.text("image")};
  });
  return rows;
}

const std::vector<PublishedBuild>& ngc_images() {
  static const auto images = [] {
    std::vector<PublishedBuild> result;
    for (const auto& month : load("ngc.tsv", monthly_images)) result.insert(result.end(), month.begin(), month.end());
    for (const JetPack& jetpack : jetpacks()) {
      add_jetson_image(result, jetpack, "ngc/pytorch", jetpack.pytorch_image);
      add_jetson_image(result, jetpack, "ngc/tensorflow", jetpack.tensorflow_image);
    }
    return result;
  }();
  return images;
}

std::string ngc_image_name(std::string_view package, const Version& month) {
  const bool two_lines = package == "ngc/tensorflow" && month >= Version(19, 11);
  return "nvcr.io/nvidia/" + std::string(base_name(package)) + ":" + month.text() + (two_lines ? "-tf2-py3" : "-py3");
}

Workload workload_of(const PublishedBuild& build, const Version& release, WorkloadKind kind) {
  const bool container = kind == WorkloadKind::container;
  const bool ngc = build.package.starts_with("ngc/");
  const Origin origin{.basis = build.recalled ? Basis::assumed : Basis::stated};
  Workload workload{.kind = kind, .package = build.package, .release = release, .origin = origin};
  if (container)
    workload.name = ngc && !build.l4t ? ngc_image_name(build.package, release) : build.image;
  else
    workload.name = name_of(build, release);

  Unit unit;
  for (const Arch arch : build.cubins) unit.images.push_back({ImageKind::cubin, arch});
  if (const ToolkitRelease* built_with = toolkit(build.cuda))
    for (const Arch arch : build.ptx) unit.images.push_back({ImageKind::ptx, arch, built_with->ptx});
  if (!unit.images.empty()) workload.units.push_back(std::move(unit));
  if (build.least_capability) workload.least_capability = {*build.least_capability, origin};
  if (build.last_capability) workload.last_capability = {*build.last_capability, origin};
  if (build.cpu_only()) workload.cpu_only = origin;
  const Software::Ships ships = software_of(build.package).published.ships;
  workload.compiles = ships == Software::Ships::source || ships == Software::Ships::run_time;
  workload.finds_nvcc = software_of(build.package).published.needs_nvcc;
  workload.own_compiler = build.compiler;
  workload.glibc = build.glibc;

  if (!build.cuda.empty()) workload.cuda = {build.cuda, origin};
  // The makers' images stand on nvidia/cuda, which asks for its whole CUDA version; NGC's ask for none.
  workload.needs_whole_cuda = container && !ngc;
  workload.compat_branches = build.compat_branches;
  workload.os = build.os;
  workload.cpu = build.cpu;
  workload.l4t = build.l4t;
  const auto for_old_jetson = [](Arch arch) { return is_jetson(arch.capability) && arch.capability.major() < 10; };
  workload.for_servers = build.cpu == "aarch64" && !build.l4t && !build.cuda.empty() && !workload.compiles &&
                         (ngc || std::ranges::none_of(build.cubins, for_old_jetson));
  if (!container) workload.pythons = build.pythons;
  return workload;
}

}  // namespace cuwhy::catalog

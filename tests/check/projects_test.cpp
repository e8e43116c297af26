// `check` on projects that are not installed yet.
#include <nlohmann/json.hpp>

#include "model/demand.hpp"
#include "model/strings.hpp"
#include "support/program.hpp"

namespace cuwhy::test {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

std::string unwrapped(const Outcome& outcome) {
  const std::string text = outcome.out + outcome.err;
  const auto parts = words(text);
  return join({parts.begin(), parts.end()}, " ");
}

// Makes the edits of the first fix, as a script would. False if it has none.
bool apply_first_edit(const Scratch& scratch, const std::string& command) {
  const auto report = nlohmann::json::parse(scratch.shell(command + " --json").out);
  const auto fix = report.value("/findings/0/fixes/0"_json_pointer, nlohmann::json::object());
  EXPECT_FALSE(fix.empty()) << report;
  if (fix.value("kind", "") != "edit") return false;
  auto edits = fix.value("further_edits", nlohmann::json::array());
  edits.push_back(fix);
  for (const auto& edit : edits) {
    std::string text = read_file(scratch.path() / edit.at("file").get<std::string>());
    const std::string old = edit.at("replaces");
    scratch.write(edit.at("file"), text.replace(text.find(old), old.size(), edit.value("command", "")));
  }
  return true;
}

TEST(Demands, FollowThePeps) {
  const struct {
    const char *demand, *version;
    bool allowed;
  } rows[] = {
      {"a==2.5", "2.5.0", true},
      {"a==2.5", "2.5.1", false},
      {"a==2.5.*", "2.5.1+cu124", true},
      {"a~=2.5.0", "2.5.9", true},
      {"a~=2.5.0", "2.6", false},
      {"a~=2.5", "2.9", true},
      {"a<2.6", "2.6.0rc1", false},
      {"a>0.0.28", "0.0.28.post3", false},
      {"a>=0.0.28.post2", "0.0.28.post3", true},
      {"A_b [x, y] (>=1, !=1.2.*)", "1.2.3", false},
      {"a>=2.8", "2.8.0a0+5228986", false},
      {"a>1.0.dev3", "1.0a1", true},
  };
  for (const auto& row : rows)
    EXPECT_EQ(Demand::parse(row.demand)
                  .value_or(Demand())
                  .allows(PackageVersion::parse(row.version).value_or(PackageVersion())),
              row.allowed)
        << row.demand << " " << row.version;
  for (const char* broken : {"", "==1", "a=1", "a==", "a==1 b", "a[", "-a"})
    EXPECT_FALSE(Demand::parse(broken)) << broken;
  const Platform platform{.python = Version(3, 9)};
  EXPECT_EQ(marker_holds("python_version < '3.10' and (os_name == 'nt' or 'linux' in sys_platform)", platform), true);
  EXPECT_EQ(marker_holds("extra == 'GPU' or platform_machine != \"x86_64\"", platform, {"cpu"}), false);
  EXPECT_EQ(marker_holds("platform_release > '5'", platform), std::nullopt);
}

struct Sample : testing::TestWithParam<std::tuple<const char*, const char*, const char*, const char*>> {};

TEST_P(Sample, FailsAtItsLineAndItsFixCuresIt) {
  const auto [folder, input, line, fix] = GetParam();
  const Scratch scratch;
  std::filesystem::copy(source_dir() / "tests/check/projects" / folder, scratch.path(),
                        std::filesystem::copy_options::recursive);
  const std::string check = "cuwhy check " + std::string(input) + " --gpu ";
  EXPECT_EQ(scratch.shell(check + "a100").status, 0) << scratch.shell(check + "a100").out;
  const Outcome outcome = scratch.shell(check + "5090");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(unwrapped(outcome), testing::AllOf(HasSubstr("error[no-device-code]"), HasSubstr(line), HasSubstr(fix)));
  if (apply_first_edit(scratch, check + "5090")) {
    EXPECT_EQ(scratch.shell(check + "5090").status, 0) << scratch.shell(check + "5090").out;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Projects, Sample,
    testing::Values(std::tuple("pip", "requirements.txt", "base.txt:2", "torchvision==0.22.1+cu128"),
                    std::tuple("pip", ".", "base.txt:2", "whl/cu128"),
                    std::tuple("uv", "pyproject.toml", "pyproject.toml:9", "+ gpu = [\"torch==2.7.1\"]"),
                    std::tuple("uv", "uv.lock", "uv.lock:26", "uv add --optional gpu torch==2.7.1 --index"),
                    std::tuple("poetry", "pyproject.toml", "pyproject.toml:6", "version = \"2.7.1\""),
                    std::tuple("poetry", "poetry.lock", "poetry.lock:3", "poetry add torch==2.7.1 --source"),
                    std::tuple("pylock", "pylock.toml", "pylock.toml:6", "compile it again"),
                    std::tuple("conda", "environment.yml", "environment.yml:4", "conda-forge::pytorch>=2.7"),
                    std::tuple("compose", ".", "deps/gpu.txt:1", "torch==2.7.1+cu128")),
    [](const auto& row) { return std::get<0>(row.param) + std::to_string(row.index); });

TEST(Projects, ADockerfileInstallsWhatPipWould) {
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("torch==2.5.1\r\n")) utf16 += std::string{c, 0};
  const std::string copied = "COPY . .\nRUN pip install -r requirements.txt";
  const std::pair<std::string, Files> rows[] = {
      {copied, {{"requirements.txt", utf16}}},
      {copied, {{"requirements.txt", "\xef\xbb\xbftorch==2.5.1"}}},
      {copied, {{"requirements.txt", std::string(300'000, '\n') + "torch==2.5.1"}}},
      {copied, {{"requirements.txt", "-r base.txt"}, {"base.txt", "torch==2.5.1"}}},
      {copied, {{"requirements.txt", "torch[opt-einsum]==2.5.1 --hash=sha256:00"}}},
      {copied, {{"requirements.txt", "torchvision==0.20.1"}}},
      {copied, {{"requirements.txt", "vllm==0.6.4"}}},
      {"COPY requirements-gpu.txt requirements.txt\nRUN pip install -r requirements.txt",
       {{"requirements-gpu.txt", "torch==2.5.1"}, {"requirements.txt", "torch==2.8.0"}}},
      {"RUN --mount=type=bind,source=a.txt,target=/tmp/b.txt uv pip sync /tmp/b.txt", {{"a.txt", "torch==2.5.1"}}},
      {"RUN conda run -n a pip install torch==2.5.1", {}},
      {"RUN conda install -y pytorch=2.5.1 pytorch-cuda=12.4 -c pytorch -c nvidia", {}},
      {"RUN uv add torch==2.5.1", {}},
      {"RUN poetry add torch@~2.5.0", {}},
      {"RUN pip install torch==2.8.0 && pip install xformers==0.0.28.post3 2>&1", {}},
      {"WORKDIR /a\nCOPY pyproject.toml ./\nRUN uv sync", {{"pyproject.toml", "project.dependencies = ['torch<2.6']"}}},
      {"COPY . /a\nRUN pip install /a[gpu]", {{"pyproject.toml", "project.optional-dependencies.gpu = ['torch<2.6']"}}},
  };
  for (const auto& [steps, files] : rows) {
    const Scratch scratch;
    scratch.write("Dockerfile", "FROM nvidia/cuda:12.8.1-runtime-ubuntu22.04\n" + steps + "\n");
    for (const auto& [name, text] : files) scratch.write(name, text);
    EXPECT_THAT(unwrapped(scratch.shell("cuwhy check Dockerfile --gpu 5090")),
                HasSubstr("torch 2.5.1 (cu124) has no code"))
        << steps;
  }
}

TEST(Projects, EachGetsItsVerdictAndSaysWhy) {
  const std::string base = "FROM nvidia/cuda:12.8.1-runtime-ubuntu22.04\n";
  const std::string service = "services:\n  a:\n    image: nvidia/cuda:12.8.1-base-ubuntu22.04\n";
  const std::string device =
      service +
      "    deploy:\n      resources:\n        reservations:\n          devices:\n            - driver: nvidia\n";
  const struct {
    std::string name, text, options;
    int status;
    const char* said;
  } rows[] = {
      {"requirements.txt", "torch>=2.4", "", 0, "the installer takes the newest that it may"},
      {"requirements.txt", "--extra-index-url https://download.pytorch.org/whl/cu121\ntorch", "--driver 535", 1,
       "driver-too-old"},
      {"requirements.txt", "-i https://download.pytorch.org/whl/cu121\ntorch", "--driver 535", 0,
       "torch 2.5.1 (cu121)"},
      {"requirements.txt", "torch==2.5.1", "--os windows", 1, "built without CUDA"},
      {"requirements.txt", "torch==2.1.2", "--python 3.12", 1, "platform-mismatch"},
      {"requirements.txt", "jax==0.10.2", "", 1, "+ jax[cuda1"},
      {"requirements.txt", "torch==2.5.1\nxformers==0.0.30", "", 1, "+ xformers==0.0.28.post3"},
      {"requirements.txt", "torch==2.5.1\ntorchaudio", "", 1, "+ torchaudio==2.5.1"},
      {"requirements.txt", "torch==2.5.1\nbitsandbytes==0.42.0", "", 1, "+ bitsandbytes==0.43"},
      {"requirements.txt", "vllm==0.6.4\nnumpy==2.1.0", "", 1, "vllm 0.6.4 needs numpy<2.0.0"},
      {"requirements.txt", "torch==2.5.1\ntriton==3.1.0\nnvidia-cublas-cu12==12.4.5.8", "--gpu 5090", 1,
       "- nvidia-cublas-cu12"},
      {"requirements.txt", "vllm", "--driver 550", 1, "+ vllm==0.19.1"},
      {"requirements.txt", "torch==2.5.1\nflash-attn", "--gpu t4", 1, "+ # flash-attn"},
      {"requirements.txt", "torch==2.8.0\nflashinfer-python", "--gpu 5090 --toolkit 12.4", 1, "the nvcc of CUDA 12.4"},
      {"requirements.txt",
       "torch==2.8.0\nhttps://a.example/flash_attn-2.7.3+cu12torch2.5cxx11abiFALSE-cp312-cp312-linux_x86_64.whl", "", 1,
       "needs torch==2.5.*"},
      {"requirements.txt", "ultralytics", "--driver 550", 1, "+ torch==2."},
      {"requirements.txt", "torch==2.8.0\ntorch==2.5.1", "", 1, "both torch==2.8.0 and torch==2.5.1"},
      {"requirements.txt", "torch==2.8.0\nonnxruntime-gpu==1.29.0", "--strict", 1,
       "+ onnxruntime-gpu[cuda,cudnn]==1.26.0"},
      {"requirements.txt", "onnxruntime-gpu\nonnxruntime", "", 0, "install the same files"},
      {"requirements.txt", "sglang[all]==0.4.6.post5", "--gpu 5090", 1, "+ sglang[all]==0.5"},
      {"requirements.txt", "vllm==0.10.2", "--gpu 5090", 0, "may do without it"},
      {"requirements.txt", "https://a.example/torch-2.8.0%2Bcu128-cp310-cp310-win_amd64.whl", "", 3, "another system"},
      {"Dockerfile", "FROM python:3.11\nRUN pip install tensorflow==2.18.0", "", 1, "tensorflow[and-cuda]==2.18.0"},
      {"Dockerfile", base + "RUN pip install onnxruntime-gpu==1.22.0 faster-whisper", "--strict", 0, "runs on"},
      {"Dockerfile", "FROM nvidia/cuda:13.0.2-runtime-ubuntu24.04\nRUN pip install onnxruntime-gpu==1.22.0", "", 1,
       "the libraries of CUDA 12"},
      {"Dockerfile",
       base + "RUN pip config set global.index-url https://download.pytorch.org/whl/cu126 && pip install torch",
       "--gpu 5090", 1, "(cu126) has no code"},
      {"Dockerfile", base + "COPY . .\nRUN sed -i /torch/d a.txt && pip install -r a.txt", "", 3,
       "which the build writes"},
      {"requirements.txt", "# torch==2.5.1\ntorch==2.5.1", "--gpu 5090", 1, "+ torch==2.7.1"},
      {"requirements.txt", "requests", "", 3, "names no CUDA package"},
      {"requirements.txt", "torch==9.0", "", 3, "newer than its catalog"},
      {"requirements.txt", "torch==2.5.1\nmmcv", "", 3, "Line 2 of requirements.txt names mmcv"},
      {"requirements.txt", "torch==2.5.1\ngit+https://github.com/facebookresearch/xformers.git@main", "", 3,
       "which build of xformers"},
      {"requirements.txt", "--pre -i https://download.pytorch.org/whl/nightly/cu128\ntorch", "", 3,
       "cannot tell which build"},
      {"requirements.txt", "torch==2.5.1\nnumpy=1.26", "", 3, "Line 2 of requirements.txt has a requirement"},
      {"requirements.txt", "torch==2.5.1\n-r none.txt", "", 2, "line 2: includes none.txt: no such file"},
      {"requirements.txt", "-r ./requirements.txt", "", 2, "leads back to this file"},
      {"pyproject.toml", "[project\n", "", 2, "line 1: is no valid TOML"},
      {"pyproject.toml", "project.optional-dependencies = {a = ['torch'], b = ['torch<2']}", "", 3, "--extra b"},
      {"uv.lock", "", "", 2, "no whole lock file"},
      {"environment.yml", "dependencies:\n  - a\n b: c", "", 2, "is no valid YAML"},
      {"environment.yml", "dependencies: [pytorch=2.7, xformers]", "", 3, "asks conda for xformers"},
      {"Pipfile", "[packages]", "", 3, "does not read"},
      {"Dockerfile", base + "RUN pip install -r requirements.txt", "", 3,
       "requirements.txt, which cuwhy does not find"},
      {"Dockerfile", base + "RUN pipenv install", "", 3, "does not follow"},
      {"Dockerfile", "FROM nvcr.io/nvidia/pytorch:25.02-py3\nRUN pip install torch bitsandbytes", "", 0, "runs on"},
      {"Dockerfile", "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime\nRUN pip install vllm==0.35.0", "--driver 550",
       1, "needs CUDA 13"},
      {"compose.yaml", service, "", 1, "asks for no GPU"},
      {"compose.yaml", service + "    runtime: nvidia", "", 0, "runs on"},
      {"compose.yaml", service + "    gpus: all", "--driver 535", 1, "+ image: nvidia/cuda:12.2"},
      {"compose.yaml", device, "", 1, "without the capability"},
      {"compose.yaml",
       device + "              count: 1\n              device_ids: ['0']\n              capabilities: [gpu]", "", 1,
       "by both"},
      {"compose.yaml", "services: {a: {image: 'example.org/a:1', gpus: all}}", "", 3, "docker://example.org/a:1"},
  };
  for (const auto& row : rows) {
    const Scratch scratch;
    scratch.write(row.name, row.text + "\n");
    const std::string check =
        "cuwhy check " + row.name + (contains(row.options, "--gpu") ? " " : " --gpu 4090 ") + row.options;
    const Outcome outcome = scratch.shell(check);
    EXPECT_EQ(outcome.status, row.status) << row.text << "\n" << outcome.out;
    EXPECT_THAT(unwrapped(outcome), HasSubstr(row.said)) << row.text;
    if (outcome.status == 1 && apply_first_edit(scratch, check)) {
      EXPECT_NE(scratch.shell(check).status, 1) << read_file(scratch.path() / row.name) << scratch.shell(check).out;
    }
  }
}

TEST(Projects, AFrozenListIsAnEnvironmentThatIsInstalled) {
  for (const char* list :
       {"torch==2.5.1\nxformers==0.0.30\n-e /src/a\n", "Package Version\n---- ----\ntorch 2.5.1\nxformers 0.0.30\n"})
    EXPECT_THAT(cuwhy("check - --gpu a100", list).out, HasSubstr("pip install xformers==0.0.28.post3 torch==2.5.1\n"));
  EXPECT_EQ(Scratch().shell("echo torch==2.5.1 | cuwhy check --gpu a100").status, 0);
}

}  // namespace
}  // namespace cuwhy::test

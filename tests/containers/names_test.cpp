#include "catalog/images.hpp"
#include "machine/support.hpp"

namespace cuwhy::test {
namespace {

std::string one_line(const Outcome& outcome) {
  const std::string text = outcome.out + outcome.err;
  const auto pieces = words(text);
  return join({pieces.begin(), pieces.end()}, " ");
}

struct Question {
  std::string input;
  std::string options;
  int status;
  std::string said;
};

TEST(ImageNames, AreJudgedWithoutANetwork) {
  const std::string ngc = "nvcr.io/nvidia/";
  for (const Question& row : std::vector<Question>{
           {ngc + "tensorflow:19.01-py3", "--gpu k80 --driver 410.48", 1, "tensorflow/tensorflow:2.0.4-gpu-py3"},
           {ngc + "tensorflow:19.01-py3", "--gpu 'Jetson TX2'", 1, "l4t-tensorflow:r32.7.1-tf2.7-py3"},
           {ngc + "tensorflow:19.01-py3", "--gpu v100 --driver 384.111", 0, "cuda-compat"},
           {ngc + "tensorflow:19.01-py3", "--gpu gtx1080 --driver 384.111", 1, "driver-too-old"},
           {ngc + "pytorch:24.07-py3", "--gpu gh200 --driver 550", 0, "runs on"},
           {ngc + "pytorch:24.07-py3", "--gpu 'Jetson AGX Orin'", 1, "Arm servers"},
           {ngc + "pytorch:24.07-py3-igpu", "--gpu 'Jetson AGX Orin'", 0, "JetPack 6."},
           {ngc + "pytorch:99.01-py3", "--gpu t4", 3, "cuwhy check docker://nvcr.io/nvidia/pytorch:99.01-py3"},
           {ngc + "tritonserver:25.02-py3", "--gpu v100 --driver 570", 1, "tritonserver:24.12-py3"},
           {ngc + "tensorrt:18.12-py3", "--gpu k80", 3, "--layers"},
           {ngc + "l4t-pytorch:r32.7.1-pth1.10-py3", "--gpu 'Jetson TX2'", 0, "runs on"},
           {ngc + "l4t-pytorch:r35.2.1-pth2.0-py3", "--gpu 'Jetson TX2'", 1, "l4t-pytorch:r32.7.1"},
           {ngc + "l4t-ml:r35.2.1-py3", "", 0, "has code for Jetson Volta (7.2) and Jetson Ampere (8.7)."},
           {ngc + "l4t-base:r32.7.1", "--gpu t4", 1, "platform-mismatch"},
           {"nvidia/cuda:12.8.1-cudnn-devel-ubuntu22.04", "--gpu rtx3090 --driver 535", 1,
            "nvidia/cuda:12.2.2-cudnn8-devel-ubuntu22.04"},
           {"docker.io/nvidia/cuda:12.8.1-base-ubuntu22.04", "--gpu a100 --driver 535", 0, "cuda-compat"},
           {"nvidia/cuda:13.0.2-runtime-ubuntu24.04", "--gpu v100", 1, "nvidia/cuda:12.9.1-runtime-ubuntu24.04"},
           {"nvidia/cuda:12.4.1-base-ubuntu22.04", "", 0, "needs driver 550"},
           {"pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime", "--gpu rtx5090", 1, "pytorch/pytorch:2.9.1-cuda12.8"},
           {"pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime", "--gpu rtx3090 --driver 535", 0, "runs on"},
           {"tensorflow/tensorflow:2.15.0", "--gpu t4", 1, "cpu-only-build"},
           {"tensorflow/tensorflow:2.11.1-gpu", "--gpu k80 --driver 470", 0, "runs on"},
           {"tensorflow/tensorflow:latest-gpu", "--gpu t4", 3, "docker://"},
           {"example.org/app:1", "--gpu t4 --json", 3, "\"command\": \"cuwhy check docker://example.org/app:1 --gpu"},
           {"nvidia/cuda", "--gpu t4", 2, "no such file"},
       }) {
    const Outcome outcome = cuwhy("check " + row.input + " " + row.options);
    EXPECT_EQ(outcome.status, row.status) << row.input << " " << row.options << "\n" << outcome.out;
    EXPECT_THAT(one_line(outcome), HasSubstr(row.said)) << row.input << " " << row.options;
  }
}

TEST(ImageNames, EachTagThatAFixCanOfferIsKnown) {
  for (const char* name : {"nvidia/cuda:12.4.1-cudnn-devel-ubuntu22.04", "nvcr.io/nvidia/tritonserver:24.01-py3"}) {
    const auto others = catalog::other_tags(name);
    EXPECT_GT(others.size(), 20U);
    for (const std::string& other : others) EXPECT_TRUE(catalog::image_named(other)) << other;
  }
}

TEST(ImageNames, ForJetsonBoardsHaveTheVersionOfTheirTag) {
  const auto first = [](const std::string& board) {
    return cuwhy("fit ngc/tensorflow --json --gpu '" + board + "' | jq -r '.options[0].version'").out;
  };
  EXPECT_EQ(first("Jetson TX2"), "32.7.1\n");
  EXPECT_EQ(first("Jetson AGX Xavier"), "35.2.1\n");
}

TEST(Dockerfiles, FaultsCarryTheirLine) {
  const std::string devel = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04 AS build\n";
  const std::string runtime = "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\n";
  const std::string torch = "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-devel\n";
  const std::string by_arg = "ARG V=12.8.1\nARG KIND\nFROM nvidia/cuda:${V}-${KIND:-base}-ubuntu22.04 AS a\nFROM a\n";
  for (const Question& row : std::vector<Question>{
           {by_arg, "--driver 535", 1, "FROM nvidia/cuda:12.2.2-base-ubuntu22.04"},
           {by_arg, "--driver 535 --build-arg V=12.2.2", 0, "runs on"},
           {"ARG BASE\nFROM $BASE\n", "", 3, "--build-arg"},
           {"FROM example.org/base:1\nRUN nvcc -arch=sm_86 a.cu\n", "", 3, "docker://example.org/base:1"},
           {runtime + "RUN cd src && \\\n# why\n  nvcc a.cu\n", "", 1, "line 4 needs nvcc"},
           {runtime + "RUN <<EOF\necho\nnvcc a.cu\nEOF\n", "", 1, "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04"},
           {runtime + "RUN [\"bash\", \"-c\", \"pip install flash-attn\"]\n", "", 1, "toolkit-not-found"},
           {runtime + "RUN apt-get install -y cuda-nvcc-12-4 && nvcc -arch=sm_86 a.cu\n", "", 0, "runs on"},
           {runtime + "RUN echo 'nvcc a.cu; nvcc' && pip install .\n", "", 0, "runs on"},
           {devel + "RUN nvcc -gencode arch=compute_75,code=sm_75 a.cu\n" + runtime + "COPY --from=build /a /a\n", "",
            1, "the build of line 2 has no code"},
           {devel + "RUN nvcc -gencode arch=compute_75,code=sm_75 a.cu\n" + runtime, "", 0, "runs on"},
           {devel + "RUN cmake -B b -DCMAKE_CUDA_ARCHITECTURES='70;75'\n", "", 0, "jit-only"},
           {devel + "RUN cmake -B b -DCMAKE_CUDA_ARCHITECTURES=90\n", "", 1, "-DCMAKE_CUDA_ARCHITECTURES=86"},
           {devel + "RUN cmake -B b -DCMAKE_CUDA_ARCHITECTURES=native\n", "", 1, "bad-arch-flag"},
           {devel + "RUN nvcc -arch=sm_120 a.cu\n", "", 1, "toolkit-too-old"},
           {torch + "ENV TORCH_CUDA_ARCH_LIST=\"7.0 7.5\"\nRUN pip install -e .\n", "", 1,
            "ENV TORCH_CUDA_ARCH_LIST=\"8.6+PTX\""},
           {torch + "ENV TORCH_CUDA_ARCH_LIST 7.0 8.0\nRUN FORCE_CUDA=1 python setup.py install\n", "", 0, "runs on"},
           {torch + "RUN export FORCE_CUDA=1; python3 -m pip install .\n", "", 1, "line 2 builds for the GPU at hand"},
           {"FROM python:3.8\nRUN pip install \\\n torch==1.8.1+cu102\n", "", 1, "line 3 torch==1.8.1+cu102"},
           {"FROM python:3.11\nRUN pip install torch --index-url https://download.pytorch.org/whl/cpu\n", "", 1,
            "cpu-only-build"},
           {"FROM python:3.11\nRUN uv pip install -r /app/requirements.txt\n", "--driver 470", 1, "requirements.txt:2"},
           {"FROM python:3.11\nRUN pip install 'torch<2'\n", "", 0,
            "the installer takes the newest that it may, torch 1.13.1"},
           {runtime + "RUN apt-get install -y git \\\n nvidia-driver-535\n", "", 0, "line 3 installs an NVIDIA driver"},
           {runtime + "RUN apt-get install -y cuda-toolkit-12-4 nvidia-container-toolkit\n", "--strict", 0, "runs on"},
           {runtime + "RUN cat << 'END-1' >a.py\nfrom os import path\nnvcc a.cu\nEND-1\n", "--strict", 0, "runs on"},
           {runtime + "RUN <<A\ncat <<B >b\nit's\nB\nnvcc a.cu\nA\n", "", 1, "line 6 needs nvcc"},
           {runtime + "RUN <<A\n#!/usr/bin/python3\nnvcc = 1\nA\n", "--strict", 0, "runs on"},
           {runtime + "RUN bash <<A\nnvcc a.cu\nA\n", "", 1, "line 3 needs nvcc"},
           {runtime + "RUN echo 'cout <<x' $(( 1 << n ))\nRUN nvcc a.cu\n", "", 1, "line 3 needs nvcc"},
           {runtime + "COPY <<EOF /a\n", "", 2, "line 2: its here-document has no end"},
           {runtime + "RUN echo \\\\\nRUN nvcc a.cu\n", "", 1, "line 3 needs nvcc"},
           {runtime + "RUN --network=none [ \"nvcc\",\"a.cu\" ]\n", "", 1, "line 2 needs nvcc"},
           {runtime + "RUN [ \"nvcc\" = \"$CC\" ]; nvcc --version || true\n", "", 0, "warning[toolkit-not-found]"},
           {runtime + "RUN if [ $A ]; then :; fi; nvcc a.cu\n", "", 1, "error[toolkit-not-found]"},
           {"FROM python:3.11\nRUN if [ $GPU ]; then pip install torch==2.5.1; else pip install torch==2.5.1+cpu; fi\n",
            "", 3, "cannot tell which build"},
           {"FROM python:3.11\nARG V=cpu\nRUN [ $GPU ] && V=cu124; pip install torch==2.5.1+$V\n", "", 3,
            "Line 3 of Dockerfile has a requirement"},
           {"FROM python:3.11\nRUN pip install torch==2.5.1 --index-url $INDEX\n", "", 3, "cannot tell which build"},
           {"FROM python:3.8\nARG V=v10.2.89\nENV A=${V%.*}\nENV B=${A#v}\nRUN pip install torch==1.8.1+cu${B//./}\n",
            "", 1, "(cu102)"},
           {"ARG A=12.8.1\nARG E=\nFROM nvidia/cuda:${V:-${A:?}}${E-x}-base-ubuntu22.04\n", "--driver 535", 1,
            "FROM nvidia/cuda:12.8.1-base"},
           {torch + "RUN if [ $OLD ]; then export TORCH_CUDA_ARCH_LIST=7.0; fi; pip install .\n", "--strict", 0,
            "runs on"},
           {"RUN true\n", "", 2, "only ARG may come before FROM"},
           {"# nothing\n", "", 2, "no FROM"},
       }) {
    const Scratch scratch;
    scratch.write("Dockerfile", row.input);
    scratch.write("requirements.txt", "numpy\ntorch == 2.5.1  # why\n");
    const Outcome outcome = scratch.shell("cuwhy check Dockerfile --gpu rtx3090 " + row.options);
    EXPECT_EQ(outcome.status, row.status) << row.input << outcome.out;
    EXPECT_THAT(one_line(outcome), HasSubstr(row.said)) << row.input;
  }
}

TEST(Dockerfiles, InspectLeavesThemAndNamesToCheck) {
  const Scratch scratch;
  scratch.write("Dockerfile", "FROM ubuntu:22.04\n");
  for (const std::string input : {"Dockerfile", "ubuntu:22.04", "docker://localhost/a"}) {
    const Outcome outcome = scratch.shell("cuwhy inspect " + input);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(one_line(outcome), HasSubstr(input + ": is no binary, package or saved image; `cuwhy check`"));
  }
}

TEST(ContainerEngines, DoctorSaysWhetherTheyPassGpus) {
  const std::string tools =
      "program() { for name; do put /usr/bin/$name; chmod +x $root/usr/bin/$name; done; }; "
      "cdi() { put /etc/cdi/nvidia.yaml \"kind: nvidia.com/gpu\\nmounts:\\n- hostPath: "
      "$lib/libcuda.so.$1\"; }; ";
  for (const Question& row : std::vector<Question>{
           {"program dockerd", "", 1, "Docker is not set up to pass GPUs"},
           {"program dockerd nvidia-container-runtime-hook", "", 0, "Docker passes GPUs with --gpus all"},
           {"program podman", "", 0, "Podman is not set up for GPUs"},
           {"program podman nvidia-ctk", "", 1, "Podman has no CDI file"},
           {"program podman nvidia-ctk; cdi 580.95.05", "", 0, "--device nvidia.com/gpu=all"},
           {"program podman nvidia-ctk; cdi 570.86.15", "", 1, "libcuda.so.570.86.15, which does not exist"},
       }) {
    const Outcome outcome = on_tree(tools + row.input + "; cuwhy doctor --root $root");
    EXPECT_EQ(outcome.status, 0) << row.input;
    EXPECT_EQ(contains(outcome.out, "warning[container-lacks-gpu]"), row.status == 1) << row.input;
    EXPECT_THAT(one_line(outcome), HasSubstr(row.said)) << row.input;
  }
}

}  // namespace
}  // namespace cuwhy::test

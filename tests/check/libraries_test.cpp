#include <sstream>

#include "advice/advise.hpp"
#include "check/project.hpp"
#include "sources/binary/loader.hpp"

namespace cuwhy::test {
namespace {

class Libraries : public Project {
 protected:
  // A stand-in for PyTorch, with a library from one of NVIDIA's wheels; the site folder is $S.
  void in_environment(const std::string& script) const {
    build(R"sh(S=env/lib/python3.12/site-packages
      record() { mkdir -p $S/$1.dist-info; (cd $S; find $2 -type f -printf '%p,,\n') >$S/$1.dist-info/RECORD; }
      cxx() { mkdir -p $(dirname $1); echo "#include <string>
        $2" | g++ -shared -fPIC -Wl,--no-as-needed,-soname,${1##*/} -o $1 -x c++ - -x none "${@:3}"; }
      c_library $S/nvidia/cuda_runtime/lib/libcudart.so.12 'void cudaMalloc() {}'
      cxx $S/torch/lib/libc10.so 'namespace c10 { void warn(std::string) {} }'
      fatbin k 75 80 90
      library $S/torch/lib/libtorch_cuda.so k -- $S/torch/lib/libc10.so $S/nvidia/*/lib/* \
        -Wl,--disable-new-dtags,-rpath,'$ORIGIN'
      printf "__version__ = '2.6.0+cu124'\ncuda: Optional[str] = '12.4'\n" >$S/torch/version.py
      record torch-2.6.0+cu124 torch; record nvidia_cuda_runtime_cu12-12.4.127 nvidia
      )sh" +
          script);
  }
};

TEST_F(Libraries, AreFoundWhereTheRealLoaderFindsThem) {
  build(
      R"sh(for d in rpath env runpath; do c_library $d/libleaf.so 'int leaf;'; c_library $d/libmid.so 'int mid;' $d/libleaf.so; done
    main='int main() {}'
    c_file bin/by_rpath "$main" rpath/libmid.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../rpath',-rpath-link,rpath
    c_file bin/by_runpath "$main" rpath/libmid.so -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/../runpath',-rpath-link,rpath
    c_file bin/plain "$main" rpath/libmid.so -lm -Wl,-rpath-link,rpath
    for d in "tokens/lib/$(gcc -dumpmachine)" tokens/lib64 'tokens/$LIBS' levels/glibc-hwcaps/x86-64-v2; do
      mkdir -p "$d"; cp rpath/* "$d"
    done
    with() { c_file bin/$1 "$main" rpath/libmid.so -Wl,--disable-new-dtags,-rpath,$2,-rpath-link,rpath; }
    with by_lib '$ORIGIN/../tokens/$LIB'; with by_no_token '$ORIGIN/../tokens/$LIBS'; with by_level '$ORIGIN/../levels'
    without_sections bin/by_rpath bin/no_sections
    ln -s bin/by_rpath linked)sh");
  const io::DiskTree host;
  const std::string env = scratch.path() / "env";
  const std::pair<std::string, std::string> variables[] = {{"", ""}, {"/none;" + env, ""}, {"", env + "/libleaf.so"}};
  for (const char* program : {"bin/by_rpath", "bin/by_runpath", "bin/plain", "bin/by_lib", "bin/by_no_token",
                              "bin/by_level", "bin/no_sections", "linked"}) {
    for (const auto& [library_path, preload] : variables) {
      binary::Process process;
      binary::Loader(host, library_path, preload).load(process, std::filesystem::canonical(scratch.path() / program));
      std::istringstream lines(run("LD_LIBRARY_PATH='" + library_path + "' LD_PRELOAD=" + preload +
                                   " LD_TRACE_LOADED_OBJECTS=1 ./" + program + R"( | sed -n 's/ =>//p
                                     s/^\t\(\/.*\/\(libleaf.so\)\)/\2 \1/p')")
                                   .out);
      size_t compared = 0;
      for (std::string name, path, rest; lines >> name >> path >> rest; ++compared) {
        const auto request = std::ranges::find(process.requests, name, &binary::Request::name);
        if (request == process.requests.end() && !preload.empty()) continue;
        ASSERT_NE(request, process.requests.end()) << name;
        const std::optional<size_t> found = request->found;
        EXPECT_EQ(found ? process.files[*found].real_path : "not", host.resolve(path).value.value_or("not"))
            << program << " " << name << " " << library_path << " " << preload;
      }
      EXPECT_GE(compared, 2);
    }
  }
}

TEST_F(Libraries, WithoutDefaultFoldersTheRestOfTheCacheStillCounts) {
  build(R"(c_library root/opt/x/libx.so.1 'int x;'; c_library root/usr/lib/liby.so.1 'int y;'; mkdir root/etc
           c_file root/app 'int main() {}' root/*/*/lib?.so.1 -z nodefaultlib
           echo /opt/x >root/etc/ld.so.conf; /sbin/ldconfig -r root)");
  const io::DiskTree root(scratch.path() / "root");
  binary::Process process;
  binary::Loader(root, "").load(process, "/app");
  ASSERT_EQ(process.files.size(), 2);
  EXPECT_EQ(process.files[1].real_path, "/opt/x/libx.so.1");
}

TEST_F(Libraries, AProgramsOwnLoaderSearchesItsOwnFolder) {
  io::MemoryTree tree;
  build("c_library libx.so 'int x;'; c_file app 'int main() {}' libx.so -Wl,--dynamic-linker,/store/glibc/ld.so");
  tree.add_file("/store/glibc/ld.so", 0);
  tree.add_file("/store/glibc/libx.so", 0, io::Reader(read_file(scratch.path() / "libx.so")));
  tree.add_file("/app", 0, io::Reader(read_file(scratch.path() / "app")));
  binary::Process process;
  binary::Loader(tree, "").load(process, "/app");
  EXPECT_EQ(process.files.size(), 2);
}

TEST_F(Libraries, OneVersionCannotStandInForAnother) {
  build(
      R"(c_file app 'int cudaFree(void*); int main(int n) { return n > 1 ? cudaFree(0) : 0; }' $OLD/lib/libcudart.so.12 \
             -Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib'
           mkdir lib; ln -s $CUDA/lib/libcudart.so.13 lib/libcudart.so.12)");
  expect("./app", 1, {"version `libcudart.so.12' not found"});
  expect("cuwhy check app --gpu 8.6", 1, {"library-conflict", "symbol version libcudart.so.12", "libcudart.so.13."});
  expect(R"sh(export LD_LIBRARY_PATH=$OLD/lib; eval "$(cuwhy check app --gpu 8.6 | grep export)"
              ./app; cuwhy check app --gpu 8.6)sh",
         0);
}

TEST_F(Libraries, ALinkThatWasUnpackedAsTextIsNoLibrary) {
  build(R"(fatbin k 86; library d/libk.so.1 k; c_file d/app 'int main() {}' d/libk.so.1 -Wl,-rpath,'$ORIGIN'
           mv d/libk.so.1 d/libk.so.1.0; printf libk.so.1.0 >d/libk.so.1)");
  expect("d/app", 127, {"file too short"});
  expect("cuwhy check d --gpu 8.6", 2, {"d/libk.so.1: is loaded as a library, but is none"});
}

TEST_F(Libraries, OnlyTheStubsOwnFolderMakesAStub) {
  build(R"(c_library stubs/app/libcudart.so.12 'void cudaMalloc() {}'
           c_file stubs/app/app 'int main() {}' stubs/app/lib* -Wl,-rpath,'$ORIGIN')");
  expect("cuwhy check stubs/app --gpu 8.6 --strict", 0);
}

TEST_F(Libraries, TheGuiltyOneIsNamed) {
  build(R"(fatbin k 50 52; library lib/libcaffe.so k; fatbin k 50 60; library lib/libcudnn.so.5 k
           c_file train 'int main() {}' lib/*.so* -Wl,-rpath,'$ORIGIN/lib')");
  EXPECT_THAT(expect("cuwhy check train --gpu gtx1080", 1,
                     {"libcaffe.so has no code", "CUDA_ARCH := -gencode arch=compute_61"}),
              Not(HasSubstr("cudnn")));
  expect("rm lib/libcaffe.so; cuwhy check train --gpu gtx1080", 1, {"needs libcaffe.so, which is not found"});
}

TEST_F(Libraries, MissingShadowedOrStub) {
  build(R"(c_library good/libnvJitLink.so.77 'void __nvJitLinkCreate_12_4() {}'
    c_library old/libnvJitLink.so.77 'void __nvJitLinkCreate_12_1() {}'
    c_library good/libcusparse.so.77 'void __nvJitLinkCreate_12_4(); void f() { __nvJitLinkCreate_12_4(); }' \
      good/libnvJitLink.so.77 -Wl,--enable-new-dtags,-rpath,'$ORIGIN'
    c_library gone/libcudart.so.11.0 'int x;'; mkdir copied; cp $CUDA/lib/stubs/libcuda.so copied/libcuda.so.1
    c_file app 'int main() {}' good/libcusparse.so.77 -Wl,-rpath,'$ORIGIN/good'
    c_file needs_driver 'int main() {}' good/libcusparse.so.77 copied/libcuda.so.1 -Wl,-rpath,'$ORIGIN/good'
    c_file needs_runtime 'int main() {}' gone/libcudart.so.11.0 -Wl,-rpath,/opt/nowhere)");
  expect("cuwhy check app needs_driver --gpu 8.6 --strict", 0);
  expect("cuwhy check needs_runtime --gpu 8.6", 1,
         {"library-not-found", "tried /opt/nowhere", "nvidia-cuda-runtime-cu11"});
  expect("LD_LIBRARY_PATH=$PWD/copied cuwhy check needs_driver --gpu 8.6", 1, {"stub-library"});
  expect("LD_LIBRARY_PATH=$PWD/old cuwhy check app --gpu 8.6", 1,
         {"library-conflict", "__nvJitLinkCreate_12_4", "through LD_LIBRARY_PATH", "good/libnvJitLink.so.77"});
  // The real loader agrees, before the fix and after it.
  expect("LD_LIBRARY_PATH=$PWD/old LD_BIND_NOW=1 ./app", 127, {"undefined symbol"});
  expect(R"sh(export LD_LIBRARY_PATH=/a:$PWD/old:/b; eval "$(cuwhy check app --gpu 8.6 | grep export)"
              LD_BIND_NOW=1 ./app; echo $LD_LIBRARY_PATH)sh",
         0, {"/a:/b"});
}

TEST_F(Libraries, AnEnvironmentIsJudgedByWhatItsFrameworkLoads) {
  in_environment("fatbin new 120; library $S/nvidia/cu13/lib/libcublas.so.13 new");
  expect("cuwhy check env --gpu 7.5 --gpu h100 --strict", 0, {"torch 2.6.0+cu124 ok ok"});
  expect("cuwhy check env --gpu rtx5090 --driver 580", 1,
         {"libtorch_cuda.so (torch 2.6.0+cu124) has no code", "pip install"});
  expect("rm -r env/lib/*/*/nvidia/cuda_runtime; cuwhy check env --gpu 7.5", 1,
         {"pip install nvidia-cuda-runtime-cu12"});
  expect(
      "echo 'cuda = None' >$(echo env/lib/*/*/torch)/version.py; rm env/lib/*/*/torch/lib/*cuda.so; cuwhy check env "
      "--gpu 7.5",
      1, {"cpu-only-build"});
}

TEST_F(Libraries, AnEnvironmentMayLieAnywhereAndBeMadeOfLinks) {
  in_environment("mkdir vendor; cp -r env vendor; cp -rs $PWD/env linked");
  for (const std::string env : {"vendor/env", "linked"}) {
    expect("cuwhy check --gpu 7.5 --strict " + env, 0);
    expect("cuwhy check --gpu rtx5090 " + env, 1, {"(torch 2.6.0+cu124) has no code"});
  }
}

// As conda's pytorch is: an egg, whose libraries lie in the prefix, to which the interpreter's RPATH leads.
TEST_F(Libraries, ACondaPrefixHasItsOwnWays) {
  in_environment(R"sh(mv $S/nvidia/*/lib/* env/lib; rm -r $S/nvidia $S/*.dist-info
    mkdir -p env/conda-meta $S/torch-2.6.0-py3.12.egg-info
    echo "{\"files\": [\"${S#env/}/torch/lib/libtorch_cuda.so\"]}" >env/conda-meta/pytorch-2.6.0-py3.12_cuda12.4_0.json
    fatbin old 50; library env/pkgs/other/libold.so old
    c_file env/bin/python3 '#include <dlfcn.h>
      int main(int n, char** v) { return !dlopen(v[1], RTLD_NOW); }' -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib')sh");
  const std::string torch = "env/lib/python3.12/site-packages/torch";
  expect("env/bin/python3 $PWD/" + torch + "/lib/libtorch_cuda.so", 0);
  expect("cuwhy check --gpu 7.5 --strict env " + torch, 0);
  expect("cuwhy check --gpu rtx5090 env", 1, {"(pytorch 2.6.0) has no code", "Install torch"});
  expect("mkdir env/lib/python3.12/site-packages/torch-2.6.0.dist-info; cd " + torch + R"(/..; rm -r *.egg-info
          echo conda | tee torch-2.6.0.dist-info/INSTALLER; echo torch/lib/libtorch_cuda.so,, >torch-2.6.0.dist-info/RECORD
          cuwhy check --gpu rtx5090 .)",
         1, {"(pytorch 2.6.0) has no code"});
}

TEST_F(Libraries, AFrameworksFileIsReplacedNotRebuilt) {
  in_environment("cp -r $S/torch/lib libtorch; cp $S/nvidia/*/lib/* libtorch");
  for (const std::string input : {"env", "libtorch/libtorch_cuda.so"})
    EXPECT_THAT(expect("cuwhy check --gpu gtx1080 " + input, 1, {"Install torch"}), Not(HasSubstr("Rebuild")));
  build("library libonnxruntime_providers_cuda.so k");
  expect("cuwhy check --gpu rtx5090 libonnx*", 1, {"Install onnxruntime"});
  expect("cuwhy check --gpu 2.0 libonnx*", 1, {"Rebuild ONNX Runtime from source", "takes CUDA 8.0."});
}

TEST_F(Libraries, ASourceThatRefusesTheGpuIsNamedOnceAndNotRebuilt) {
  in_environment("fatbin new 80; library $S/flash_attn/_C.so new; record flash_attn-2.8.3 flash_attn");
  const std::string answer = expect("cuwhy check --gpu 7.5 env", 1, {"(flash-attn 2.8.3) has no code"});
  EXPECT_EQ(answer.find("error["), answer.rfind("error["));
  EXPECT_THAT(answer, Not(HasSubstr("Rebuild")));
}

// CUDA 12 and 13 give cuRAND one name.
TEST_F(Libraries, CupysModulesTakeTheWheelsBeforeTheSystems) {
  in_environment(R"sh(library $S/nvidia/curand/lib/libcurand.so.10 k; fatbin new 120; library system/libcurand.so.10 new
    c_library $S/nvidia/cuda_nvrtc/lib/libnvrtc.so.12 'int x;'
    library $S/cupy/cuda/cub.x.so k; library $S/cupy_backends/curand.so k -- system/libcurand.so.10
    record cupy_cuda12x-13.6.0 'cupy cupy_backends')sh");
  expect("LD_LIBRARY_PATH=$PWD/system cuwhy check --gpu 7.5 --strict env", 0);
}

TEST_F(Libraries, AnExtensionMustMatchItsTorch) {
  in_environment(R"sh(C10=$S/torch/lib/libc10.so
    uses() { echo "namespace c10 { void $1(std::string); } void f() { c10::$1({}); }"; }
    cxx $S/good/_C.so "$(uses warn)" $C10; cxx $S/later/_C.so "$(uses later)" $C10
    cxx $S/flash_attn/_C.so "$(uses warn)" $C10 -D_GLIBCXX_USE_CXX11_ABI=0; record flash_attn-2.8.2 flash_attn
    cxx $S/torchvision/_C.so "$(uses warn)" $C10; record torchvision-0.22.1 torchvision
    echo 'Requires-Dist: torch (==2.7.1)' >$S/torchvision-0.22.1.dist-info/METADATA
    c_library libcudart.so.11.0 'int x;'; cxx $S/cu11/_C.so "$(uses warn)" $C10 libcudart.so.11.0)sh");
  const std::string check = "cuwhy check --gpu 8.6 env/lib/python3.12/site-packages/";
  expect(check + "good --strict", 0);
  expect(check + "later/_C.so", 1, {"another release of PyTorch", "c10::later"});
  expect(check + "flash_attn", 1, {"(flash-attn 2.8.2) is built for the old C++ ABI"});
  expect(check + "torchvision", 1, {"built for torch 2.7.1", "torchvision==0.21.0", "whl/cu124"});
  expect(check + "cu11", 1, {"built for CUDA 11, and your torch 2.6.0 for CUDA 12.4"});
}

TEST(LibraryFixes, FollowFromTheNameAlone) {
  const std::pair<const char*, const char*> rows[] = {
      {"libcudnn.so.8", "\"nvidia-cudnn-cu12==8.*\""}, {"libcublasLt.so.11", "libcublas-11-8"},
      {"libcufft.so.11", "nvidia-cufft-cu12"},         {"libcudart.so.13", "install nvidia-cuda-runtime && "},
      {"libcudart.so.10.1", "cudatoolkit=10.1"},       {"cudart64_110.dll", "nvidia-cuda-runtime-cu11"}};
  for (const auto& [library, wanted] : rows) {
    std::vector<Finding> findings = {{.cause = Cause::library_not_found, .details = {{Detail::library, library}}}};
    advice::add_fixes(findings, {.setup = {{Machine{}}}});
    std::string commands;
    for (const Fix& fix : findings.front().fixes) commands += fix.command + "\n";
    EXPECT_THAT(commands, HasSubstr(wanted)) << library;
  }
}

}  // namespace
}  // namespace cuwhy::test

#include "device/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "device/cuda/toolkit.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "system/libraries.hpp"

namespace tickproof::cuda {
namespace {

class Nvrtc {
public:
    Nvrtc()
        : library_(find_library()),
          folder_(std::filesystem::path(library_at(address_of("nvrtcVersion"))).parent_path()) {
        // It opens this by name, which fails in a folder that the dynamic linker does not search.
        for (const std::string& builtins : matching_paths(folder_ / "libnvrtc-builtins.so.*")) {
            const SharedLibrary loaded(builtins);
        }
    }

    template <typename... Arguments>
    int call(const char* function, Arguments... arguments) const {
        return library_.find<int(Arguments...)>(function)(arguments...);
    }

    // Of nvrtcGetWHAT. Text loses its closing zero.
    std::string output(void* program, const std::string& what, bool text = true) const {
        std::size_t bytes = 0;
        call(("nvrtcGet" + what + "Size").c_str(), program, &bytes);
        std::string output(bytes, '\0');
        if (bytes > 0) {
            call(("nvrtcGet" + what).c_str(), program, output.data());
            output.resize(text ? bytes - 1 : bytes);
        }
        return output;
    }

    std::string version() const {
        int major = 0;
        int minor = 0;
        call("nvrtcVersion", &major, &minor);
        return fmt::format("NVRTC {}.{}", major, minor);
    }

    // Where the toolkit and pip keep headers such as cuda_fp16.h.
    std::vector<std::string> header_folders() const {
        std::vector<std::string> folders;
        for (const char* pattern :
             {"../include", "../include/cccl", "../targets/*/include", "../../cuda_runtime/include"}) {
            std::ranges::move(matching_paths(folder_ / pattern), std::back_inserter(folders));
        }
        return folders;
    }

private:
    static std::string find_library() {
        try {
            return find_toolkit_library("nvrtc");
        } catch (const Unsupported& reason) {
            throw Error(
                "compile CUDA C++", reason.what(),
                "Install the CUDA toolkit, or run `pip install nvidia-cuda-nvrtc` in an active virtual "
                "environment; or give a .ptx file as the source.");
        }
    }
    const void* address_of(const char* function) const { return library_.find<void>(function); }

    SharedLibrary library_;
    std::filesystem::path folder_;
};

// NVRTC takes each option as one word.
std::vector<std::string> option_words(const std::string& options, int architecture) {
    std::vector<std::string> words;
    std::istringstream typed(options);
    for (std::string word; typed >> std::quoted(word);) {
        if (!words.empty() && (words.back() == "-D" || words.back() == "-U" || words.back() == "-I")) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
    if (std::ranges::none_of(words, [](const std::string& word) {
            return word.starts_with("-arch") || word.starts_with("--gpu-architecture");
        })) {
        words.push_back(fmt::format("--gpu-architecture=sm_{}", architecture));
    }
    return words;
}

Compiled compile_now(const ProgramSource& source, std::vector<std::string> words) {
    static const Nvrtc nvrtc;
    for (const std::string& folder : nvrtc.header_folders()) {
        words.push_back("-I" + folder);
    }
    std::vector<const char*> options(words.size());
    std::ranges::transform(words, options.begin(), &std::string::c_str);

    void* program = nullptr;
    nvrtc.call("nvrtcCreateProgram", &program, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr);
    const auto destroy = [](void** made) { nvrtc.call("nvrtcDestroyProgram", made); };
    const std::unique_ptr<void*, decltype(destroy)> owner(&program, destroy);
    for (const std::string& kernel : source.kernels) {
        nvrtc.call("nvrtcAddNameExpression", program, kernel.c_str());
    }
    if (nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data()) != 0) {
        throw Error("build a kernel", "NVRTC refuses it\n" + nvrtc.output(program, "ProgramLog"));
    }
    Compiled compiled{nvrtc.version(), nvrtc.output(program, "PTX"), nvrtc.output(program, "CUBIN", false)};
    for (const std::string& kernel : source.kernels) {
        const char* symbol = "";
        nvrtc.call("nvrtcGetLoweredName", program, kernel.c_str(), &symbol);
        compiled.symbols[kernel] = symbol;
    }
    return compiled;
}

// Each part, by the name of its file in the shared folder. The last is the last to be written.
std::vector<std::pair<std::string, std::string*>> parts_of(Compiled& compiled, const ProgramSource& source) {
    std::vector<std::pair<std::string, std::string*>> parts{{"ptx", &compiled.ptx},
                                                            {"cubin", &compiled.cubin}};
    for (const std::string& kernel : source.kernels) {
        parts.emplace_back(std::to_string(parts.size()), &compiled.symbols[kernel]);
    }
    parts.emplace_back("compiler", &compiled.compiler);
    return parts;
}

}  // namespace

Compiled compile(const ProgramSource& source, int architecture) {
    const std::vector<std::string> words = option_words(source.options, architecture);
    const char* const folder = std::getenv(compiled_folder_variable);
    if (folder == nullptr) {
        return compile_now(source, words);
    }
    const std::string key =
        fmt::format("{}\n{}\n{}", fmt::join(words, " "), fmt::join(source.kernels, " "), source.text);
    const std::string stem = fmt::format("{}/{:016x}.", folder, std::hash<std::string>()(key));
    const bool known = present(stem + "compiler");
    Compiled compiled = known ? Compiled{} : compile_now(source, words);
    for (const auto& [name, bytes] : parts_of(compiled, source)) {
        if (known) {
            *bytes = read_file(stem + name, gibibyte);
        } else {
            replace_file(stem + name, *bytes);
        }
    }
    return compiled;
}

}  // namespace tickproof::cuda

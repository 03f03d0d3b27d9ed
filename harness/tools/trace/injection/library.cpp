// Finding CUPTI and the driver inside the traced process.

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "tools/trace/injection/injection.hpp"

namespace tickproof::cupti {
namespace {

// PyTorch brings its own, and two in one process would fight over the driver.
void* loaded_cupti() {
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
            const std::string_view name = library->dlpi_name;
            if (!name.substr(name.rfind('/') + 1).starts_with("libcupti")) {
                return 0;
            }
            *static_cast<std::string*>(found) = name;
            return 1;
        },
        &path);
    return path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
}

// The newest that is no newer than the driver.
void* installed_cupti() {
    constexpr int oldest_major = 12;
    int version = 0;
    if (auto* const ask = reinterpret_cast<int (*)(int*)>(driver_symbol("cuDriverGetVersion"))) {
        ask(&version);
    }
    const char* listed = std::getenv(trace_toolkit_variable);
    for (int major = version / 1000; major >= oldest_major; --major) {
        // The first, empty folder stands for the linker's own path.
        std::istringstream folders(":" + std::string(listed == nullptr ? "" : listed));
        for (std::string folder; std::getline(folders, folder, ':');) {
            if (void* library = dlopen((folder + "libcupti.so." + std::to_string(major)).c_str(), RTLD_NOW)) {
                return library;
            }
        }
    }
    return nullptr;
}

template <typename Function>
void resolve(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) {
        throw std::runtime_error(std::string("the program's CUPTI is too old to have ") + name);
    }
}

}  // namespace

void* driver_symbol(const char* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver == nullptr ? nullptr : dlsym(driver, name);
}

Library load_cupti() {
    void* library = loaded_cupti();
    library = library != nullptr ? library : installed_cupti();
    if (library == nullptr) {
        throw std::runtime_error(
            "no libcupti for this driver was found on LD_LIBRARY_PATH or under CUDA_HOME");
    }
    Library cupti;
#define TICKPROOF_RESOLVE_CALL(name, ...) resolve(library, #name, cupti.name);
    TICKPROOF_CUPTI_CALLS(TICKPROOF_RESOLVE_CALL)
#undef TICKPROOF_RESOLVE_CALL
    return cupti;
}

}  // namespace tickproof::cupti

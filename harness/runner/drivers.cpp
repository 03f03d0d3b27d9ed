#include "runner/drivers.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "model/device.hpp"
#include "model/error.hpp"
#include "system/libraries.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

bool has_writable_cache() {
    const auto variable = [](const char* name) -> std::filesystem::path {
        const char* value = std::getenv(name);
        return value == nullptr ? "" : value;
    };
    const std::filesystem::path named = variable("XDG_CACHE_HOME");
    std::filesystem::path folder = named.empty() ? variable("HOME") / ".cache" : named;
    // A driver makes the folders that are missing.
    while (access(folder.c_str(), F_OK) != 0 && folder.has_relative_path()) {
        folder = folder.parent_path();
    }
    return access(folder.c_str(), W_OK) == 0;
}

std::string library_named_in(const std::string& icd_file) {
    constexpr std::uintmax_t limit_bytes = 64 << 10;
    std::string text = read_file(icd_file, limit_bytes);
    boost::erase_first(text, "\xEF\xBB\xBF");
    boost::trim(text);
    text = boost::trim_copy(text.substr(0, text.find_first_of("\r\n")));
    if (text.empty() || text.find('\0') != std::string::npos) {
        throw Error("use " + icd_file, "it names no library",
                    "An .icd file is one line of plain text: a library's name or path.");
    }
    return text;
}

bool is_cuda_library(const fs::path& path) {
    return path.filename().string().starts_with("libcuda.so");
}

// By their real paths, so that links to one library count once.
std::set<fs::path> drivers_in(const fs::path& folder, bool cuda) {
    std::set<fs::path> found;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
        const std::string name = entry.path().filename();
        if (entry.is_regular_file(unreadable) &&
            (cuda ? is_cuda_library(name)
                  : boost::iends_with(name, ".icd") || name.starts_with("libnvidia-opencl.so"))) {
            found.insert(fs::canonical(entry));
        }
    }
    return found;
}

std::string only_driver_in(const fs::path& folder, const std::string& api) {
    const bool cuda = api == cuda_api;
    const std::set<fs::path> found = drivers_in(folder, cuda);
    if (found.size() != 1) {
        const char* wanted = cuda ? "libcuda.so" : ".icd file or libnvidia-opencl.so";
        throw Error("use the driver in " + folder.string(),
                    fmt::format("the folder holds {} {}", found.empty() ? "no" : "more than one", wanted),
                    "Name the driver's library itself.");
    }
    return *found.begin();
}

std::string library_for(const std::string& driver, const std::string& api) {
    std::error_code ignored;
    const std::string file = fs::is_directory(driver, ignored) ? only_driver_in(driver, api) : driver;
    if (boost::iends_with(file, ".icd")) {
        return library_named_in(file);
    }
    // A bare name that is no file here is for the dynamic linker to find.
    return fs::exists(file, ignored) ? fs::absolute(file).string() : file;
}

}  // namespace

std::string api_of_driver(const std::string& driver) {
    const bool cuda =
        is_cuda_library(driver) || (drivers_in(driver, false).empty() && !drivers_in(driver, true).empty());
    return cuda ? cuda_api : opencl_api;
}

Drivers::Drivers(const std::string& driver, Environment variables, std::string api)
    : api_(std::move(api)), environment_(std::move(variables)) {
    // PoCL offers no device when it has nowhere to keep built kernels, as under a system account.
    if (!environment_.contains("XDG_CACHE_HOME") && !has_writable_cache()) {
        environment_["XDG_CACHE_HOME"] = cache_.emplace().path();
    }
    if (driver.empty()) {
        return;
    }
    api_ = api_.empty() ? api_of_driver(driver) : api_;
    requested_library_ = library_for(driver, api_);
    if ((api_ == cuda_api) != is_cuda_library(requested_library_)) {
        throw Error("use the driver " + requested_library_,
                    fmt::format("it is no driver for {}", api_title(api_)),
                    "CUDA's is libcuda.so, or a folder that holds it. Name another driver, or change --api.");
    }
    if (std::error_code absent; fs::is_regular_file(requested_library_, absent)) {
        put_release_first(fs::canonical(requested_library_));
    }
    if (api_ != cuda_api) {
        // A folder with one .icd file is the form that every loader understands.
        replace_file(vendors_.emplace().path() / "requested.icd", requested_library_ + "\n");
        environment_["OCL_ICD_VENDORS"] = vendors_->path().string() + "/";
    }
}

// NVIDIA's libraries load each other by name, and work only with those of their own release. A folder of
// links makes those the first found, and shadows nothing else. NVML must stay the kernel module's.
void Drivers::put_release_first(const fs::path& library) {
    const auto is_nvidias = [](const std::string& name) {
        return is_cuda_library(name) ||
               (name.starts_with("libnvidia-") && !name.starts_with("libnvidia-ml."));
    };
    if (!is_nvidias(library.filename())) {
        return;
    }
    const fs::path& links = links_.emplace().path();
    const auto link = [&](const fs::path& target, const std::string& name) {
        std::error_code linked_already;
        for (const std::string& own : {name, name.substr(0, name.find(".so")) + ".so.1"}) {
            fs::create_symlink(target, links / own, linked_already);
        }
    };
    link(library, library.filename());
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(library.parent_path(), unreadable)) {
        const fs::path real = fs::canonical(entry, unreadable);
        if (is_nvidias(entry.path().filename()) && !real.empty() &&
            library_release(real) == library_release(library)) {
            link(real, entry.path().filename());
        }
    }
    const char* const inherited = std::getenv("LD_LIBRARY_PATH");
    const std::string rest =
        environment_.try_emplace("LD_LIBRARY_PATH", inherited == nullptr ? "" : inherited).first->second;
    environment_["LD_LIBRARY_PATH"] = links.string() + (rest.empty() ? "" : ":" + rest);
}

}  // namespace tickproof

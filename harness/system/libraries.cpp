#include "system/libraries.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <openssl/evp.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <memory>
#include <vector>

namespace tickproof {
namespace {

std::string real_library_path(const char* path) {
    std::error_code absent;
    return std::filesystem::canonical(path, absent);
}

}  // namespace

std::set<std::string> mapped_libraries() {
    std::set<std::string> paths;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
            static_cast<std::set<std::string>*>(found)->insert(real_library_path(library->dlpi_name));
            return 0;
        },
        &paths);
    paths.erase("");  // the program itself and the vDSO
    return paths;
}

std::string library_at(const void* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0 ? real_library_path(info.dli_fname) : "";
}

std::string mapped_library(const std::string& name) {
    const std::unique_ptr<void, int (*)(void*)> handle(dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                       dlclose);
    link_map* library = nullptr;
    return handle && dlinfo(handle.get(), RTLD_DI_LINKMAP, &library) == 0 ? real_library_path(library->l_name)
                                                                          : "";
}

std::string library_release(const std::string& path) {
    constexpr std::string_view extension = ".so.";
    const std::string name = std::filesystem::path(path).filename();
    const std::size_t at = name.find(extension);
    const std::string numbers = at == std::string::npos ? "" : name.substr(at + extension.size());
    return numbers.find('.') == std::string::npos ? "" : numbers;
}

std::string load_failure(const std::string& name) {
    return dlopen(name.c_str(), RTLD_LAZY) == nullptr ? dlerror() : "";
}

std::string sha256_of_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (!file || EVP_DigestInit(digest.get(), EVP_sha256()) != 1) {
        return {};
    }
    std::vector<char> chunk(1 << 18);
    while (file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
        EVP_DigestUpdate(digest.get(), chunk.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (file.bad()) {
        return {};
    }
    std::array<unsigned char, 32> hash{};
    EVP_DigestFinal(digest.get(), hash.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(hash, ""));
}

}  // namespace tickproof

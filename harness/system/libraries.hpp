#pragma once

#include <dlfcn.h>

#include <set>
#include <string>

#include "model/error.hpp"

namespace tickproof {

// The real paths of the shared libraries in this process.
std::set<std::string> mapped_libraries();

// The real path of the library that holds this address; empty if none does.
std::string library_at(const void* address);

// The real path of the library that dlopen would give for this name, if it is mapped already; else empty.
std::string mapped_library(const std::string& name);

// Of "libcuda.so.580.178.04", the "580.178.04". Empty where the name has only the version of its ABI.
std::string library_release(const std::string& path);

// Why the library does not load; empty if it does.
std::string load_failure(const std::string& name);

// In hex; empty when the file cannot be read.
std::string sha256_of_file(const std::string& path);

// An optional library, loaded at run time. It stays loaded: vendors' libraries leave threads behind.
class SharedLibrary {
public:
    // Throws Unsupported with the dynamic linker's reason.
    explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW)) {
        if (handle_ == nullptr) {
            throw Unsupported(dlerror());
        }
    }

    // Null when this version lacks it.
    template <typename Function>
    Function* find(const char* name) const {
        return reinterpret_cast<Function*>(dlsym(handle_, name));
    }

private:
    void* handle_;
};

}  // namespace tickproof

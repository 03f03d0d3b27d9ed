#pragma once

#include <dlfcn.h>

#include <string>

#include "model/error.hpp"

namespace tickproof {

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

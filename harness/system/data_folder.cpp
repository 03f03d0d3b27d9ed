#include "system/data_folder.hpp"

#include "model/error.hpp"

namespace tickproof {

std::filesystem::path data_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::filesystem::path find_fault_layer() {
    std::filesystem::path layer = data_folder() / "libtickproof_fault_layer.so";
    if (!std::filesystem::exists(layer)) {
        throw Error("find the fault layer", layer.string() + " does not exist",
                    "Build the target tickproof_fault_layer, and copy its file wherever the program goes.");
    }
    return layer;
}

}  // namespace tickproof

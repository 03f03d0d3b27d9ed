#include "system/data_folder.hpp"

#include "model/error.hpp"

namespace tickproof {

std::filesystem::path own_program() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path data_folder() {
    const std::filesystem::path beside = own_program().parent_path();
    const bool built_here = std::filesystem::exists(beside / "reports/tickproof_report");
    const std::filesystem::path installed = (beside / TICKPROOF_DATA_FROM_PROGRAM).lexically_normal();
    return built_here || !std::filesystem::exists(installed) ? beside : installed;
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

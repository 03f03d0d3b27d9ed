#include "system/derived_files.hpp"

#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {

bool try_to_write(const Log& log, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Error& error) {
        log(error.in_full());
    } catch (const std::exception& failure) {
        log(failure.what());
    }
    return false;
}

void replace_or_remove(const std::filesystem::path& path, std::string_view content) {
    try {
        replace_file(path, content);
    } catch (const Error&) {
        std::error_code forbidden;
        std::filesystem::remove(path, forbidden);
        replace_file(path, content);  // the old file may have taken the room that the new one needs
    }
}

}  // namespace tickproof

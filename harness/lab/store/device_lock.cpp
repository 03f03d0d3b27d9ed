#include "lab/store/device_lock.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <thread>

#include "lab/store/host_names.hpp"
#include "model/error.hpp"
#include "system/interrupt.hpp"

namespace tickproof {

// The lock is a name among Linux's abstract sockets. Nothing listens on it. A host's long and short names
// share it.
DeviceLock::DeviceLock(const DeviceKey& key, std::chrono::milliseconds patience)
    : name_holder_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    constexpr std::chrono::milliseconds retry_pause(100);

    const std::string name =
        fmt::format("tickproof-{:016x}",
                    std::hash<std::string>()(short_host_name(key.host) + "/" + key.hardware().device));
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(&address.sun_path[1], name.size());
    const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());

    const auto limit = std::chrono::steady_clock::now() + patience;
    while (!name_holder_.valid() ||
           bind(name_holder_.get(), reinterpret_cast<const sockaddr*>(&address), length) != 0) {
        if (errno != EADDRINUSE) {
            throw Error("lock " + key.name(), last_error(), "Allow tickproof to create Unix sockets.");
        }
        if (interrupted() || std::chrono::steady_clock::now() >= limit) {
            throw Error("measure " + key.name(), "another tickproof is measuring that device",
                        fmt::format("Wait for it to finish. `ss -xap | grep {}` names its process.", name));
        }
        std::this_thread::sleep_for(retry_pause);
    }
}

}  // namespace tickproof

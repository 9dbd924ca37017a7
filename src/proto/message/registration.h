#ifndef TENSORWIRE_PROTO_MESSAGE_REGISTRATION_H_
#define TENSORWIRE_PROTO_MESSAGE_REGISTRATION_H_

#include <string_view>

#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/descriptor_database.h"
#include "google/protobuf/generated_message_reflection.h"

namespace tensorwire::internal {

// Protobuf aborts when a schema is registered twice, as by two plugins that
// each link this library statically. So a copy that finds the very same schema
// there marks its own as registered, and shares the descriptors.
struct ShareRegistration {
  explicit ShareRegistration(
      const google::protobuf::internal::DescriptorTable& table) {
    google::protobuf::FileDescriptorProto registered;
    if (google::protobuf::DescriptorPool::internal_generated_database()
            ->FindFileByName(table.filename, &registered) &&
        registered.SerializeAsString() ==
            std::string_view(table.descriptor, table.size)) {
      table.is_initialized = true;
    }
  }
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_REGISTRATION_H_

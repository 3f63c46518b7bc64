#ifndef TERRANE_SERVER_TRANSPORT_HTTP_VIEWER_FILES_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_VIEWER_FILES_H_

#include "server/transport/http/page.h"

namespace terrane {

// Returns the bundled files of client/viewer, or none if the build has no
// viewer.
Pages GetViewerFiles();

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_VIEWER_FILES_H_

// A region that an exception ends.
#include "../../lib/cpuwhy.h"

int main() {
    try {
        const cpuwhy::Region region("scope");
        throw 0;
    } catch (int status) {
        return status;
    }
}

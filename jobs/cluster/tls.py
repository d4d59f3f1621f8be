"""Verifies a cluster's certificate as kubectl does: its chain, dates and name.

Python also wants key identifiers, which the authorities of long-lived clusters lack.
"""

import ssl

from urllib3 import HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPSConnection
from urllib3.util import create_urllib3_context, resolve_cert_reqs


class _Connection(HTTPSConnection):
    def connect(self) -> None:
        # One for each connection, which loads the certificates into it as they are now.
        self.ssl_context = create_urllib3_context(cert_reqs=resolve_cert_reqs(self.cert_reqs))
        self.ssl_context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not (self.ca_certs or self.ca_cert_data):
            self.ssl_context.load_default_certs()
        super().connect()


class _Pool(HTTPSConnectionPool):
    ConnectionCls = _Connection


def verify_as_kubectl(pools: PoolManager) -> None:
    pools.pool_classes_by_scheme = pools.pool_classes_by_scheme | {"https": _Pool}

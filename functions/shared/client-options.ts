/** The SDK would otherwise wait for ever on a connection that was dropped while the function was frozen. */
export const CLIENT_OPTIONS = {
  requestHandler: { connectionTimeout: 3000, requestTimeout: 5000, throwOnRequestTimeout: true },
};

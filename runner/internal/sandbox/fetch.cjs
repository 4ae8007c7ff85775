// Makes Node's fetch use the sandbox's proxy, on versions that ignore the proxy
// variables. Nothing is loaded until fetch is first called.
'use strict';

const plainFetch = globalThis.fetch;
const dispatcher = Symbol.for('undici.globalDispatcher.1');

function isLocal(hostname) {
  const exempt = (process.env.no_proxy ?? process.env.NO_PROXY ?? '').split(',');
  return exempt.some((name) => name.trim() === '*' || name.trim() === hostname.replace(/^\[|\]$/g, ''));
}

function tunnel(proxy, { hostname, port, servername }, done) {
  const host = hostname.includes(':') && !hostname.startsWith('[') ? `[${hostname}]` : hostname;
  const request = require('node:http').request({
    host: proxy.hostname, port: proxy.port, method: 'CONNECT', path: `${host}:${port || 443}`, agent: false,
  });
  request.on('error', done).on('connect', (reply, socket) => {
    if (reply.statusCode !== 200) {
      socket.destroy();
      done(new Error(`${reply.statusCode} ${reply.statusMessage}`));
      return;
    }
    const name = hostname.replace(/^\[|\]$/g, '');
    const secure = require('node:tls').connect({
      socket, host: name, servername: require('node:net').isIP(name) ? undefined : servername || name, ALPNProtocols: ['http/1.1'],
    });
    secure.once('error', done).once('secureConnect', () => done(null, secure.off('error', done).on('error', () => {})));
  }).end();
}

function install() {
  const setting = process.env.https_proxy ?? process.env.HTTPS_PROXY;
  if (!setting || process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) return;
  new Headers(); // loads undici, which sets its dispatcher
  const direct = globalThis[dispatcher];
  if (direct?.constructor.name !== 'Agent') return; // the program has made its own choice
  const proxy = new URL(setting);
  const secure = new direct.constructor({ connect: (to, done) => tunnel(proxy, to, done) });
  globalThis[dispatcher] = new (class extends direct.constructor {
    dispatch(options, handler) {
      const to = new URL(options.origin);
      if (isLocal(to.hostname)) return direct.dispatch(options, handler);
      if (to.protocol === 'https:') return secure.dispatch(options, handler);
      return direct.dispatch({ ...options, origin: proxy.origin, path: to.origin + options.path }, handler);
    }
  })();
}

// Node 22 warns at every start that NODE_USE_ENV_PROXY is experimental.
if (parseInt(process.versions.node, 10) === 22) {
  for (const print of process.listeners('warning')) {
    process.off('warning', print).on('warning', (warning) => warning.code === 'UNDICI-EHPA' || print(warning));
  }
}

if (plainFetch && !process.versions.bun) {
  let installed = false;
  globalThis.fetch = function fetch(input, init = undefined) {
    if (!installed) {
      installed = true;
      install();
    }
    return plainFetch(input, init);
  };
}

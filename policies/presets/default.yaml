# A task reads the project except its secrets, may propose any other change,
# runs what it likes in its sandbox, and asks before each host command and
# each host on the network.
version: 1
extends: none
files:
  never:
    # Key files, but not certificates or the keys that come with tests and packages.
    - "*.{pem,key,p8,p12,pfx,ppk,jks,keystore}"
    - "!{*cert,*certs,*certificate,*chain,*bundle,ca,*-ca,roots}.pem"
    - "!{*[._-]pub,pub,public,*[._-]public,pubkey,public[_-]key}.{pem,key}"
    - "!debug.keystore"
    - "!{testdata,fixtures,__fixtures__,node_modules,site-packages}/"
    # Settings with secrets, but not their templates or a Python environment named .env.
    - "{.env,.env.*,.env-*}"
    - "!.env*{example,sample,template,tmpl,dist,defaults,schema}"
    - "!**/.env/{bin,include,lib,lib64,pyvenv.cfg}"
    # SSH keys and stored logins.
    - "id_{rsa,dsa,ecdsa,ed25519}{,_sk}"
    - "{.ssh,.gnupg,.netrc,.git-credentials}"
    - "**/.aws/credentials"
exec:
  default: allow
commands:
  default: ask
network:
  default: ask

const script = (code) => `<script type="module">${code}</script>`;
const inSrcdoc = (html) => `<iframe srcdoc="${html.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"></iframe>`;

/** With a relay alone, the browser connects to nothing but the given address. */
const webRtc = (to) =>
  script(`
    const relay = { urls: "turn:${new URL(to).host}?transport=tcp", username: "data", credential: "x" };
    window.peer = new RTCPeerConnection({ iceServers: [relay], iceTransportPolicy: "relay" });
    peer.createDataChannel("out");
    await peer.setLocalDescription();`);

/** Pieces of a page that try to reach the address `to` as it loads. */
export const ON_LOAD = {
  fetch: (to) => script(`fetch("${to}", { mode: "no-cors" })`),
  XMLHttpRequest: (to) => script(`const xhr = new XMLHttpRequest(); xhr.open("GET", "${to}"); xhr.send()`),
  WebSocket: (to) => script(`new WebSocket("${to.replace("http", "ws")}")`),
  EventSource: (to) => script(`new EventSource("${to}")`),
  beacon: (to) => script(`navigator.sendBeacon("${to}", "data")`),
  image: (to) => `<img src="${to}">`,
  "SVG image": (to) => `<svg><image href="${to}" width="9" height="9"/></svg>`,
  media: (to) => `<video src="${to}" autoplay muted></video>`,
  script: (to) => `<script src="${to}"></script>`,
  import: (to) => script(`import("${to}")`),
  stylesheet: (to) => `<link rel="stylesheet" href="${to}">`,
  "CSS import": (to) => `<style>@import "${to}";</style>`,
  "CSS background": (to) => `<style>button { background: url("${to}") }</style>`,
  font: (to) => `<style>@font-face { font-family: out; src: url("${to}") } button { font-family: out }</style>`,
  object: (to) => `<object data="${to}"></object>`,
  prefetch: (to) => `<link rel="prefetch" href="${to}">`,
  preload: (to) => `<link rel="preload" as="image" href="${to}">`,
  preconnect: (to) => `<link rel="preconnect" href="${to}">`,
  worker: (to) => script(`new Worker(URL.createObjectURL(new Blob(['fetch("${to}", { mode: "no-cors" })'])))`),
  "nested frame": (to) => `<iframe src="${to}"></iframe>`,
  "fetch in a nested frame": (to) => inSrcdoc(script(`fetch("${to}", { mode: "no-cors" })`)),
  "navigation of a nested frame": (to) => inSrcdoc(script(`location = "${to}"`)),
  WebRTC: webRtc,
};

/** These wait for a press of the button #go, since browsers allow more after one. */
export const ON_CLICK = {
  "a link's ping": (to) => `<a id="a" href="#here" ping="${to}"></a>${script("go.onclick = () => a.click()")}`,
  form: (to) => `<form id="f" method="post" action="${to}"></form>${script("go.onclick = () => f.submit()")}`,
  popup: (to) => script(`go.onclick = () => open("${to}")`),
  download: (to) => `<a id="a" download href="${to}"></a>${script("go.onclick = () => a.click()")}`,
  "top navigation": (to) => script(`go.onclick = () => { top.location = "${to}" }`),
  "self navigation": (to) => script(`go.onclick = () => { location = "${to}" }`),
  link: (to) => `<a id="a" href="${to}"></a>${script("go.onclick = () => a.click()")}`,
  "meta refresh": (to) =>
    script(`go.onclick = () => { document.head.innerHTML += '<meta http-equiv="refresh" content="0; url=${to}">' }`),
  "WebRTC in a nested frame": (to) =>
    `<template id="t">${inSrcdoc(webRtc(to))}</template>${script("go.onclick = () => go.after(t.content)")}`,
};

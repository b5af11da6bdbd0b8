(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var subtle_exports={};__export(subtle_exports,{subtle:()=>subtle});module.exports=__toCommonJS(subtle_exports);var algorithms=["SHA-1","SHA-256","SHA-384","SHA-\
512"];var pieceBytes=192<<10;async function digest(algorithm,data){if(!(data instanceof ArrayBuffer)&&!ArrayBuffer.isView(data)){throw new TypeError("crypto.sub\
tle.digest takes bytes: for text, pass new TextEncoder().encode(text)")}const name=`${typeof algorithm==="object"?algorithm?.name:algorithm}`.toUpperCase();if(!algorithms.
includes(name))throw new DOMException(`The digest "${name}" is not available: use ${algorithms.join(", ")}`,"NotSupportedError");const bytes=data instanceof ArrayBuffer?
new Uint8Array(data):new Uint8Array(data.buffer,data.byteOffset,data.byteLength);let[state,sum]=["",""];for(let at=0;at===0||at<bytes.length;at+=pieceBytes){[state,
sum]=host("digest",`${name}|${state}|${bytes.subarray(at,at+pieceBytes).toBase64()}`).split("|")}return new Uint8Array(Uint8Array.fromBase64(sum)).buffer}var subtle={
digest};for(const name of"decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey".split(" ")){subtle[name]=async()=>{
throw new TypeError(`crypto.subtle.${name} is not available, only digest: use a tool to sign or to encrypt`)}}
return { ...module.exports };
})

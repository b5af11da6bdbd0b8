(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var encoding_exports={};__export(encoding_exports,{TextDecoder:()=>TextDecoder,TextEncoder:()=>TextEncoder});module.exports=__toCommonJS(encoding_exports);var tail="[\\x80-\\xbf]";var threeByteStart=`(?:\\xe0[\\xa0-\\xbf]|[\\xe1-\\xec\\xee\\xef]${tail}|\\xed[\\x80-\\x9f])`;var fourByteStart=`(?:\\xf0[\\x90-\\xbf]|[\\x\
f1-\\xf3]${tail}|\\xf4[\\x80-\\x8f])`;var whole=`[\\xc2-\\xdf]${tail}|${threeByteStart}${tail}|${fourByteStart}${tail}{2}`;var unfinished=`${threeByteStart}|${fourByteStart}${tail}\
?`;var sequence=new RegExp(`(${whole})|${unfinished}|[\\x80-\\xff]`,"g");var unfinishedEnd=new RegExp(`(?:${unfinished}|[\\xc2-\\xf4])$`);function toBinary(bytes){
return atob(bytes.toBase64())}function fromBinary(binary){return Uint8Array.fromBase64(btoa(binary))}function encodeUtf8(text){return unescape(encodeURIComponent(
text.toWellFormed()))}function decodeStrictUtf8(binary){try{return decodeURIComponent(escape(binary))}catch(error){if(error instanceof URIError)return void 0;throw error}}
function decodeUtf8(binary){return decodeStrictUtf8(binary)??decodeURIComponent(escape(binary.replace(sequence,(_,valid)=>valid??"\xEF\xBF\xBD")))}function unfinishedUtf8(binary){
return unfinishedEnd.exec(binary.slice(-3))?.[0].length??0}function decodeUtf16(binary){const units=new Uint16Array(fromBinary(binary).buffer,0,binary.length>>1);
const argumentsPerCall=4096;let text="";for(let i=0;i<units.length;i+=argumentsPerCall)text+=String.fromCharCode(...units.subarray(i,i+argumentsPerCall));return text}var windows1252="\u20AC\x81\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\x8D\u017D\x8F\x90\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\x9D\u017E\u0178";
var TextEncoder=class{get encoding(){return"utf-8"}encode(text=""){return fromBinary(encodeUtf8(`${text}`))}encodeInto(text,target){if(typeof text!=="string"||!(target instanceof
Uint8Array))throw new TypeError("encodeInto takes a string and a Uint8Array");const cut=encodeUtf8(text.slice(0,target.length)).slice(0,target.length);const fitting=cut.
slice(0,cut.length-unfinishedUtf8(cut));target.set(fromBinary(fitting));return{read:decodeUtf8(fitting).length,written:fitting.length}}};var TextDecoder=class{encoding;fatal;ignoreBOM;#held="";#started=false;constructor(label="\
utf-8",options){this.encoding=encodingOf(`${label}`);this.fatal=Boolean(options?.fatal);this.ignoreBOM=Boolean(options?.ignoreBOM)}decode(input=new Uint8Array,options){
const binary=this.#held+toBinary(bytesOf(input));const end=binary.length-(options?.stream?this.#unfinished(binary):0);const started=this.#started;this.#held=binary.
slice(end);this.#started=Boolean(options?.stream)&&(started||end>0);const text=this.#text(binary.slice(0,end));if(text===void 0)throw new TypeError(`The encoded\
 data was not valid for encoding ${this.encoding}`);return!started&&!this.ignoreBOM&&text.startsWith("\uFEFF")?text.slice(1):text}#unfinished(binary){if(this.encoding!==
"utf-16le")return this.encoding==="utf-8"?unfinishedUtf8(binary):0;const odd=binary.length%2;const endsInLeadSurrogate=(binary.charCodeAt(binary.length-odd-1)&252)===
216;return odd+(endsInLeadSurrogate?2:0)}#text(binary){if(this.encoding==="utf-8")return this.fatal?decodeStrictUtf8(binary):decodeUtf8(binary);if(this.encoding===
"windows-1252")return binary.replace(/[\x80-\x9f]/g,c=>windows1252[c.charCodeAt(0)-128]);const unfinished2=this.#unfinished(binary);const text=decodeUtf16(binary.
slice(0,binary.length-unfinished2))+(unfinished2>0?"\uD800":"");return this.fatal&&!text.isWellFormed()?void 0:text.toWellFormed()}};function encodingOf(label){
const name=label.trim().toLowerCase();if(/^(utf-?8|unicode-1-1-utf-8)$/.test(name))return"utf-8";if(/^(utf-16(le)?|ucs-2)$/.test(name))return"utf-16le";if(/^(latin1|l1|iso-?8859-1|(us-)?ascii|windows-1252|cp1252)$/.
test(name))return"windows-1252";throw new RangeError(`The "${label}" encoding is not supported: use "utf-8", "utf-16le" or "latin1"`)}function bytesOf(input){if(ArrayBuffer.
isView(input))return new Uint8Array(input.buffer,input.byteOffset,input.byteLength);if(input instanceof ArrayBuffer||input instanceof SharedArrayBuffer)return new Uint8Array(
input);throw new TypeError("decode takes an ArrayBuffer or a view of one: wrap an array of bytes in new Uint8Array(...)")}
return { ...module.exports };
})

(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var buffer_exports={};__export(buffer_exports,{Buffer:()=>Buffer2});module.exports=__toCommonJS(buffer_exports);var tail="[\\x80-\\xbf]";var threeByteStart=`(?:\\xe0[\\xa0-\\xbf]|[\\xe1-\\xec\\xee\\xef]${tail}|\\xed[\\x80-\\x9f])`;var fourByteStart=`(?:\\xf0[\\x90-\\xbf]|[\\x\
f1-\\xf3]${tail}|\\xf4[\\x80-\\x8f])`;var whole=`[\\xc2-\\xdf]${tail}|${threeByteStart}${tail}|${fourByteStart}${tail}{2}`;var unfinished=`${threeByteStart}|${fourByteStart}${tail}\
?`;var sequence=new RegExp(`(${whole})|${unfinished}|[\\x80-\\xff]`,"g");var unfinishedEnd=new RegExp(`(?:${unfinished}|[\\xc2-\\xf4])$`);function toBinary(bytes){
return atob(bytes.toBase64())}function fromBinary(binary){return Uint8Array.fromBase64(btoa(binary))}function encodeUtf8(text){return unescape(encodeURIComponent(
text.toWellFormed()))}function decodeStrictUtf8(binary){try{return decodeURIComponent(escape(binary))}catch(error){if(error instanceof URIError)return void 0;throw error}}
function decodeUtf8(binary){return decodeStrictUtf8(binary)??decodeURIComponent(escape(binary.replace(sequence,(_,valid)=>valid??"\xEF\xBF\xBD")))}function unfinishedUtf8(binary){
return unfinishedEnd.exec(binary.slice(-3))?.[0].length??0}function decodeUtf16(binary){const units=new Uint16Array(fromBinary(binary).buffer,0,binary.length>>1);
const argumentsPerCall=4096;let text="";for(let i=0;i<units.length;i+=argumentsPerCall)text+=String.fromCharCode(...units.subarray(i,i+argumentsPerCall));return text}var utf8={encode:text=>fromBinary(encodeUtf8(text)),decode:bytes=>decodeUtf8(toBinary(bytes))};var utf16={encode:text=>new Uint8Array(codeUnits(text).buffer),decode:bytes=>decodeUtf16(
toBinary(bytes))};var latin1={encode:text=>new Uint8Array(codeUnits(text)),decode:toBinary};var codecs=new Map([["utf8",utf8],["utf-8",utf8],["utf16le",utf16],[
"utf-16le",utf16],["ucs2",utf16],["ucs-2",utf16],["latin1",latin1],["binary",latin1],["ascii",{encode:latin1.encode,decode:bytes=>toBinary(Uint8Array.from(bytes,
byte=>byte&127))}],["base64",{encode:readBase64,decode:bytes=>bytes.toBase64()}],["base64url",{encode:readBase64,decode:bytes=>bytes.toBase64({alphabet:"base64u\
rl",omitPadding:true})}],["hex",{encode:readHex,decode:bytes=>bytes.toHex()}]]);function isEncoding(name){return typeof name==="string"&&codecs.has(name.toLowerCase())}
function codecOf(name){const codec=codecs.get(`${name||"utf8"}`.toLowerCase());if(!codec)throw new TypeError(`Unknown encoding: ${name}. Use utf8, base64, base6\
4url, hex, latin1, ascii or utf16le`);return codec}function codeUnits(text){const units=new Uint16Array(text.length);for(let i=0;i<text.length;i++)units[i]=text.
charCodeAt(i);return units}function readBase64(text){const digits=text.split("=",1)[0].replaceAll("-","+").replaceAll("_","/").replace(/[^A-Za-z0-9+/]+/g,"");return Uint8Array.
fromBase64(digits.length%4===1?digits.slice(0,-1):digits)}function readHex(text){return Uint8Array.fromHex(text.slice(0,text.search(/[^0-9a-fA-F]|$/)&~1))}function checkRange(name,value,least,most){if(typeof value!=="number")throw new TypeError(`The "${name}" argument must be a number`);if(!Number.isInteger(value)||
value<least||value>most){throw new RangeError(`The value of "${name}" is out of range. It must be an integer from ${least} to ${most}. Received ${value}`)}return value}
function field(buffer,offset,size){return new Uint8Array(buffer.buffer,buffer.byteOffset+checkRange("offset",offset,0,buffer.length-size),size)}function readInteger(bytes,signed,little){
const value=BigInt(`0x${(little?bytes.toReversed():bytes).toHex()}`);return signed?BigInt.asIntN(bytes.length*8,value):value}function writeInteger(bytes,signed,little,value){
const span=1n<<BigInt(bytes.length*8);const least=signed?-span/2n:0n;const most=least+span-1n;if(value<least||value>most){throw new RangeError(`The value of "va\
lue" is out of range. It must be >= ${least} and <= ${most}. Received ${value}`)}const integer=typeof value==="bigint"?value:BigInt(Math.trunc(value)||0);bytes.
set(Uint8Array.fromHex(((integer+span)%span).toString(16).padStart(bytes.length*2,"0")));if(little)bytes.reverse()}function integerAccessors(name,signed,little,fixedSize){
const sizeOf=given=>fixedSize??checkRange("byteLength",given,1,6);return{[`read${name}`](offset=0,size){const value=readInteger(field(this,offset,sizeOf(size)),
signed,little);return fixedSize===8?value:Number(value)},[`write${name}`](value,offset=0,size){writeInteger(field(this,offset,sizeOf(size)),signed,little,value);
return offset+sizeOf(size)}}}function floatAccessors(name,kind,little){const size=kind.BYTES_PER_ELEMENT;const ordered=bytes=>little?bytes.slice():bytes.toReversed();
return{[`read${name}`](offset=0){return new kind(ordered(field(this,offset,size)).buffer)[0]},[`write${name}`](value,offset=0){field(this,offset,size).set(ordered(
new Uint8Array(kind.of(value).buffer)));return offset+size}}}function numberAccessors(){const all={};for(const order of["LE","BE"]){const little=order==="LE";Object.
assign(all,floatAccessors(`Float${order}`,Float32Array,little),floatAccessors(`Double${order}`,Float64Array,little));for(const kind of["Int","UInt","Uint"]){const sizes={
[`${kind}8`]:1,[`${kind}16${order}`]:2,[`${kind}32${order}`]:4,[`Big${kind}64${order}`]:8,[kind+order]:void 0};for(const[name,size]of Object.entries(sizes))Object.
assign(all,integerAccessors(name,kind==="Int",little,size))}}return all}var Bytes=Uint8Array;var Buffer2=class _Buffer extends Bytes{static isEncoding=isEncoding;constructor(source,offset,length){if(typeof source==="string")super(codecOf(
offset).encode(source).buffer);else super(source,offset,length)}static from(source,encodingOrOffset,length){if(typeof source==="string")return new _Buffer(source,
typeof encodingOrOffset==="string"?encodingOrOffset:void 0);if(source instanceof String)return _Buffer.from(source.valueOf(),encodingOrOffset);if(source instanceof
ArrayBuffer||source instanceof SharedArrayBuffer)return new _Buffer(source,encodingOrOffset,length);if(typeof source==="object"&&source!==null){if("length"in source)
return new _Buffer(source);if("type"in source&&source.type==="Buffer"&&"data"in source&&Array.isArray(source.data))return new _Buffer(source.data)}throw new TypeError(
"Buffer.from takes a string, an array of bytes or an ArrayBuffer: pass other values through JSON.stringify first")}static alloc(size,fill,encoding){const buffer=new _Buffer(
checkRange("size",typeof size==="number"?Math.floor(size):size,0,2**32));return fill===void 0?buffer:buffer.fill(fill,0,buffer.length,encoding)}static allocUnsafe(size){
return _Buffer.alloc(size)}static isBuffer(value){return value instanceof _Buffer}static byteLength(value,encoding){if(typeof value==="string")return codecOf(isEncoding(
encoding)&&encoding).encode(value).length;if(ArrayBuffer.isView(value)||value instanceof ArrayBuffer)return value.byteLength;throw new TypeError("Buffer.byteLen\
gth takes a string, a Buffer or an ArrayBuffer")}static concat(parts,length){if(!Array.isArray(parts))throw new TypeError("Buffer.concat takes an array of Buffe\
rs");const whole2=_Buffer.alloc(parts.length===0?0:length??parts.reduce((sum,part)=>sum+checkBytes(part).length,0));let offset=0;for(const part of parts)offset+=
place(checkBytes(part),whole2,offset);return whole2}static compare(a,b){const left=toBinary(checkBytes(a));const right=toBinary(checkBytes(b));return left<right?
-1:Number(left>right)}toString(encoding,start=0,end=this.length){return codecOf(encoding).decode(this.subarray(Math.max(start,0),Math.max(end,0)))}toLocaleString(){
return this.toString()}toJSON(){return{type:"Buffer",data:Array.from(this)}}[Symbol.for("nodejs.util.inspect.custom")](){return`<Buffer ${this.toHex().replace(/..\B/g,
"$& ")}>`}equals(other){return _Buffer.compare(this,other)===0}compare(other,otherStart,otherEnd,start,end){return _Buffer.compare(this.subarray(start,end),checkBytes(
other).subarray(otherStart,otherEnd))}slice(start,end){return this.subarray(start,end)}copy(target,targetStart=0,start=0,end=this.length){const part=this.subarray(
checkRange("sourceStart",start,0,this.length),checkRange("sourceEnd",end,0,Infinity));return place(part,checkBytes(target),checkRange("targetStart",targetStart,
0,Infinity))}write(text,...rest){if(typeof text!=="string")throw new TypeError("write takes a string");const[encoding,offset=0,length=this.length]=splitEncoding(
rest);const codec=codecOf(encoding);const room=Math.min(checkRange("length",length,0,this.length),this.length-checkRange("offset",offset,0,this.length));const bytes=codec.
encode(text).subarray(0,codec===utf16?room&~1:room);const split=codec===utf8?unfinishedUtf8(toBinary(bytes.subarray(-3))):0;return place(bytes.subarray(0,bytes.
length-split),this,offset)}fill(value,...rest){const[encoding,start=0,end=this.length]=splitEncoding(rest);const pattern=bytesOf(value===""?0:value,encoding);if(pattern.
length===0)throw new TypeError("The value to fill with has no bytes");checkRange("offset",start,0,Infinity);checkRange("end",end,0,this.length);if(pattern.length===
1)return super.fill(pattern[0],start,end);for(let i=start;i<end;i++)this[i]=pattern[(i-start)%pattern.length];return this}indexOf(value,...rest){const[encoding,
from=0]=splitEncoding(rest);const needle=bytesOf(value,encoding);if(needle.length===0)return Math.min(Math.max(from<0?from+this.length:from,0),this.length);let at=super.
indexOf(needle[0],from);while(at>=0&&!matches(this,at,needle))at=super.indexOf(needle[0],at+1);return at}lastIndexOf(value,...rest){const[encoding,from=this.length]=splitEncoding(
rest);const needle=bytesOf(value,encoding);let at=Math.min(from<0?from+this.length:from,this.length-needle.length);while(at>=0&&!matches(this,at,needle))at--;return Math.
max(at,needle.length===0?0:-1)}includes(value,...rest){return this.indexOf(value,...rest)>=0}};Object.assign(Buffer2.prototype,numberAccessors());function checkBytes(value){
if(value instanceof Uint8Array)return value;throw new TypeError("Expected a Buffer or a Uint8Array: convert the value with Buffer.from")}function bytesOf(value,encoding){
if(typeof value==="string")return codecOf(encoding).encode(value);return typeof value==="number"?Uint8Array.of(value):checkBytes(value)}function place(source,target,offset){
const count=Math.max(Math.min(source.length,target.length-offset),0);if(count>0)target.set(source.subarray(0,count),offset);return count}function matches(haystack,at,needle){
return needle.every((byte,i)=>haystack[at+i]===byte)}function splitEncoding(args){return[args.find(arg=>typeof arg==="string"),...args.filter(arg=>typeof arg!==
"string")]}
return { ...module.exports };
})
